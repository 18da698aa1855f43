#!/bin/bash
# shares.sh [SAMPLER]: samples give the true shares, in every thread, child and mode.
# shellcheck source=tests/system/cpu/lib.sh
source "$(dirname "$0")/lib.sh"
export FXTPROF_SAMPLER=${1:-perf}
[[ $FXTPROF_SAMPLER != perf ]] || need_perf
build shares shares.c

for way in flat threads children signal; do
    echo "== $way"
    record ./shares $way 600
    assert_known_shares
    assert_measured "the CPU time, in ms" 540 680 "$(sampled_ms)"
    [[ $way == threads ]] || assert_measured "the share under main" 97 100 "$(share_of main total)"
done
assert_share interrupted total 100

echo "== the other modes, and another rate"
for mode in circular oneshot; do
    record --mode $mode --sample 2kHz ./shares flat 600
    assert_known_shares
    assert_measured "the CPU time, in ms" 540 680 "$(sampled_ms)"
done

echo "== a small budget thins only the timeline"
record --budget 1000 ./shares threads 600
assert_known_shares

echo "== hooks and stubs are ours"
gcc -O2 -g -pthread -fno-optimize-sibling-calls -o calls "$WORKLOADS/calls.c"
instrumented hooked "$WORKLOADS/calls.c"
record ./hooked 33
assert_measured "our share with hooks" 50 100 "$(share_of '[fxtprof]' self)"
if can_patch "our share with patches"; then
    record -P fib ./calls 33
    assert_measured "our share with patches" 50 100 "$(share_of '[fxtprof]' self)"
    assert_measured "the share that is unwound through stubs" 85 100 "$(share_of fib total)"
    assert_no_match "the rows" 'generated|unknown|on_entry' "$(fxtprof report t.fxt --by cpu --top 0)"
fi

if [[ $FXTPROF_SAMPLER == perf ]]; then
    echo "== no unwind tables, but debug information"
    build tableless shares.c -fno-asynchronous-unwind-tables -fno-unwind-tables -gz
    record ./tableless flat 200
    assert_measured "the share under main" 97 100 "$(share_of main total)"
fi

echo "== generated code"
build framed shares.c -fno-omit-frame-pointer
record ./framed generated 600
rm "$OUTPUT"
assert_measured "the first name's share" 35 53 "$(share_of first self)"
assert_measured "the second name's share" 47 65 "$(share_of 'LazyCompile:*second app.js:2' self)"
assert_measured "the share under main" 97 100 "$(share_of main total)"

echo "== switched off"
for option in --sample=off --categories=-cpu; do
    record "$option" ./shares flat 50
    assert_equal "the CPU time with $option" 0 "$(sampled_ms)"
done
