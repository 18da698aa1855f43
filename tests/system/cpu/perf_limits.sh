#!/bin/bash
# What happens when perf is refused, unprivileged, paused or outrun, and when a stack is very deep.
# shellcheck source=tests/system/cpu/lib.sh
source "$(dirname "$0")/lib.sh"
need pgrep
build shares shares.c

echo "== a refusal"
gcc -o under_filter "$PROGRAMS/processes/under_filter.c"
instrumented hooked "$PROGRAMS/cpu/shares.c"
call=$(gcc -E -P -include sys/syscall.h - <<<SYS_perf_event_open | tail -n 1)
if runs_natively "a refusal"; then
    ./under_filter fail "$call" fxtprof record -o t.fxt ./hooked flat 20 2>messages
    assert_match "the remedies" "no samples were taken: .*perf_event_paranoid=2.*FXTPROF_SAMPLER=timer" "$(<messages)"
    assert_equal "the calls" 4 "$(calls_of t.fxt half)"
    fxtprof check t.fxt
fi
need_perf

echo "== a stack that is deeper than its copy"
record ./shares deep 300
assert_known_shares
assert_measured "the share without a root" 97 100 "$(share_of '[more frames]' total)"

echo "== a manager that falls behind"
FXTPROF_SAMPLE=10kHz FXTPROF_OUTPUT=late.fxt LD_PRELOAD=$LIBRARY ./shares flat 900 2>messages &
program=$!
has_rings() {
    manager=$(pgrep -f "fxtprof-manager --root $program( |\$)") && grep -q perf_event "/proc/$manager/maps"
}
cpu_ms() {
    echo $(($(cut -d ' ' -f 1 "/proc/$program/schedstat") / 1000000))
}
has_run() {
    (($(cpu_ms) > $1))
}
wait_until has_rings
wait_until has_run 50
before=$(cpu_ms)
kill -STOP "$manager"
wait_until has_run $((before + 250))
kill -CONT "$manager"
stalled=$(($(cpu_ms) - before))
wait $program
assert_match "the exit message" "([0-9]+) samples were lost" "$(<messages)"
# At this rate a virtual machine delivers fewer ticks than are due, so the lower bounds are loose.
lost=$((BASH_REMATCH[1] / 10))
assert_measured "the lost time, in ms" $((stalled / 3)) 900 $lost
assert_measured "the sampled and the lost time, in ms" 600 1000 $(($(sampled_ms late.fxt) + lost))

echo "== nothing is sampled while a session is stopped"
FXTPROF_START=paused FXTPROF_OUTPUT=part.fxt LD_PRELOAD=$LIBRARY ./shares flat 1500 2>messages &
program=$!
wait_until has_run 100
before=$(cpu_ms)
fxtprof session start $program
wait_until has_run $(($(cpu_ms) + 300))
fxtprof session stop $program
most=$(($(cpu_ms) - before + 20))
wait $program
assert_measured "the CPU time, in ms" 150 "$most" "$(sampled_ms part.fxt)"

((EUID == 0)) || skip_rest root "another user: only as root"
paranoia=$(</proc/sys/kernel/perf_event_paranoid)
((paranoia == 2)) || skip_rest kernel "another user: perf_event_paranoid is not 2"
echo "== without privilege"
cp "$LIBRARY" "$BUILD_DIR/fxtprof-manager" .
chmod a+rwx .
rm t.fxt
setpriv --reuid=65532 --regid=65532 --clear-groups env FXTPROF_OUTPUT=t.fxt LD_PRELOAD="$PWD/libfxtprof.so" \
    ./shares threads 600 2>messages
assert_known_shares
assert_equal "the kernel's share" 0 "$(share_of '[kernel]' self)"
