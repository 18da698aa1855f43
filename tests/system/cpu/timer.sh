#!/bin/bash
# SAMPLER=timer samples a program whatever that does with signals, and leaves its behaviour alone.
# shellcheck source=tests/system/cpu/lib.sh
source "$(dirname "$0")/lib.sh"
export FXTPROF_SAMPLER=timer
build timed timed.c -Wl,-z,now

# assert_sampled FUNCTION MILLISECONDS
assert_sampled() {
    assert_measured "the time under $1, in ms" $(($2 * 8 / 10)) $(($2 * 12 / 10)) "$(ms_under "$1")"
}

assert_no_loss() {
    assert_no_match "the exit message" 'lost|not sampled' "$MESSAGES"
}

# record_with_loss WAY
record_with_loss() {
    MESSAGES=$(timeout -k 5 60 fxtprof record -o t.fxt ./timed "$1" 2>&1)
    assert_status 1 fxtprof check t.fxt
    assert_sampled '[not sampled]' 200
    assert_match "the exit message" '(19|2[0-3])[0-9] samples were lost: ' "$MESSAGES"
}

for way in handlers defaults blocked awaited ids notified; do
    echo "== $way"
    record ./timed $way
    assert_sampled work 200
    assert_no_loss
    assert_measured "the share that is cut" 0 1 "$(share_of '[more frames]' total)"
done

echo "== stacks without room for a signal"
record ./timed alternate
assert_sampled alternate 400
record ./timed small
assert_sampled work 400

echo "== system calls, errno and registers"
# On a busy machine, few ticks may find this one running.
timeout -k 5 60 fxtprof record -q -o t.fxt ./timed sleeps
assert_measured "the CPU time, in ms" 180 240 "$(sampled_ms)"
record ./timed registers
assert_sampled main 200
record -P auto ./timed registers
assert_sampled main 200

echo "== a sample of a fork has its callers"
timeout -k 5 60 fxtprof record -q -o t.fxt --children off ./timed forks
assert_measured "the time under fork, in ms" 10 240 "$(ms_under _Fork)"
assert_measured "the share that is cut" 0 5 "$(share_of '[more frames]' total)"

echo "== the signal is fatal if another sends it"
record ./timed killed

echo "== a signal inside a hook loses no event"
instrumented hooked "$PROGRAMS/cpu/timed.c"
for options in "./hooked" "-P tiny ./timed"; do
    [[ $options != -P* ]] || can_patch "signals in stubs" || continue
    # shellcheck disable=SC2086 # several words
    record --mute off --buffer 64KiB $options hooks
    assert_no_loss
    assert_equal "the calls" "$OUTPUT" "$(calls_of t.fxt tiny)"
    assert_equal "the allocations" "$OUTPUT" "$(fxtprof report t.fxt --by heap --top 0 --format json |
        jq '[.rows[].allocations] | max')"
    assert_measured "our share" 30 100 "$(share_of '[fxtprof]' self)"
    assert_measured "the share under main" 95 100 "$(share_of main total)"
done

echo "== a deep stack joins the open calls"
instrumented deep "$PROGRAMS/cpu/shares.c"
record ./deep deep 300
assert_measured "the share under main" 97 100 "$(share_of main total)"
assert_measured "the share that is cut" 95 100 "$(share_of '[more frames]' total)"

echo "== time that no signal covers is stated"
record_with_loss deaf
record_with_loss replaced

echo "== no other sampler takes the signal"
record --sampler perf ./timed untouched
record --sample off ./timed untouched
assert_status 3 fxtprof record -q -o t.fxt ./timed untouched

end_if_emulated "limits and seccomp filters"

echo "== short threads leave no timer behind"
record ./timed churn
assert_no_loss
assert_measured "the CPU time, in ms" $((OUTPUT / 3)) "$OUTPUT" "$(sampled_ms)"

echo "== a limit on timers"
record_with_loss limited
assert_match "the exit message" '1 threads were not sampled: .*ulimit -i' "$MESSAGES"

echo "== a program that confines itself"
timeout -k 5 60 fxtprof record -q -o t.fxt ./timed confined
assert_sampled work 200
