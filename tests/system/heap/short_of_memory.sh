#!/bin/bash
# Short of memory, the manager samples the live blocks and says so everywhere. It keeps the calls.
# shellcheck source=tests/system/heap/lib.sh
source "$(dirname "$0")/lib.sh"
need pgrep

if is_emulated; then skip emulator "the limits would apply to the emulator"; fi
if is_sanitized; then skip sanitizer "a sanitizer needs more address space than the limits allow"; fi
need prlimit
instrumented live_blocks "$WORKLOADS/live_blocks.c"
instrumented many_stacks "$PROGRAMS/heap/many_stacks.c"

# assert_reduced BLOCKS LIMIT: of run.fxt and messages, after that many blocks of 16 bytes.
assert_reduced() {
    local warning="memory ran short $2, so only a sample" allocations bytes leaked blocks
    assert_match "the exit message" "$warning" "$(<messages)"
    assert_match "the timeline" "$warning" "$(fxtprof dump run.fxt | matching -v 'category="function"')"
    assert_match "the report" "never freed \(estimates.*$warning" "$(fxtprof report run.fxt | tr -s '\n ' ' ')"
    assert_equal "the calls" "$1" "$(calls_of run.fxt add_block)"
    read -r _ allocations bytes leaked blocks <<<"$(heap_of run.fxt add_block)"
    assert_equal "allocations are still counted" "$1 $((16 * $1))" "$allocations $bytes"
    assert_between "leaked blocks" $(($1 * 95 / 100)) $(($1 * 105 / 100)) "$blocks"
    assert_between "leaked bytes" $((16 * $1 * 95 / 100)) $((16 * $1 * 105 / 100)) "$leaked"
    assert_match "the column 'estimated'" $'\nadd_block,[^\n]*,(1|true)(\n|$)' "$(<heap.csv)"
}

export FXTPROF_BUDGET=10k
for limit in 'as -v' 'data -d'; do
    prlimit "--${limit% *}=200000000" fxtprof record -o run.fxt ./live_blocks 2000000 2000000 16 2>messages
    assert_reduced 2000000 "under ulimit ${limit#* }"
done

prlimit --as=200000000 fxtprof record -o run.fxt ./live_blocks 200000 200000 16 2>messages
assert_no_match "a heap that fits" "memory ran short" "$(<messages)"
assert_equal "is exact" "add_block 200000 3200000 3200000 200000" "$(heap_of run.fxt add_block)"

prlimit --as=200000000 fxtprof record -o run.fxt ./many_stacks 16 2>messages
assert_match "too many stacks" "memory ran short under ulimit -v, so later stacks" "$(<messages)"
assert_equal "their allocations are all counted" "branch 65536 655360 0 0" "$(heap_of run.fxt branch)"
assert_equal "and so are the calls" 131071 "$(calls_of run.fxt branch)"

# The machine's and the cgroup's figures are made up, in a mount namespace of the test's own.
need unshare
unshare --map-root-user --mount mount --bind /proc/meminfo /proc/meminfo 2>refusal ||
    skip_rest kernel "a shortage in the cgroup or on the machine: $(head -n 1 refusal)"
mkdir -p cgroups/memory
echo 'MemAvailable: 9000000 kB' >meminfo
# shellcheck disable=SC2016 # for the inner shell
with_made_up_figures=(unshare --map-root-user --mount sh -c '
    mount --bind meminfo /proc/meminfo && mount --bind cgroups /sys/fs/cgroup && exec "$@"' sh
    env FXTPROF_OUTPUT=run.fxt LD_PRELOAD="$LIBRARY")

echo 1000000000 | tee cgroups/memory.max >cgroups/memory/memory.limit_in_bytes
echo 990000000 | tee cgroups/memory.current >cgroups/memory/memory.usage_in_bytes
"${with_made_up_figures[@]}" ./live_blocks 300000 300000 16 2>messages
assert_reduced 300000 "in the cgroup"
rm -r cgroups/*

# Memory may run short when the heap no longer grows. The manager then gives its own back.
manager_kilobytes() {
    awk '$1 == "RssAnon:" { print $2 }' "/proc/$manager/status"
}
is_above() { (($(manager_kilobytes) > $1)); }
is_below() { (($(manager_kilobytes) < $1)); }
"${with_made_up_figures[@]}" ./live_blocks 1500000 1500000 16 finish >progress 2>messages &
program=$!
wait_until test -s progress
manager=$(pgrep -P "$(pgrep -P $program fxtprof-keeper)")
wait_until is_above 35000
before=$(manager_kilobytes)
echo 'MemAvailable: 10000 kB' >meminfo
wait_until is_below $((before - 25000))
touch finish
wait $program
assert_reduced 1500000 "on the machine"
