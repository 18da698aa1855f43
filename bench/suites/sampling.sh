# shellcheck shell=bash
# What samples cost, how many reach their root, and how they compare with perf's.
build_script
build templates templates.cpp
build hello hello.c
build gaps gaps.c
LOOP="/usr/bin/python3 $SOURCE_DIR/bench/workloads/loop.py"

sampled() {
    traced FXTPROF_CATEGORIES=cpu "$@"
}

# rooted NAME: the last trace's share of samples that were unwound to the root.
rooted() {
    verdict "$1: samples unwound to the root" "$(fxtprof report out/trace.fxt --by cpu --top 0 --format json |
        jq '1 - ([.rows[] | select(.function == "[more frames]").total_samples] | add // 0) /
            ([.rows[].self_samples] | add) | . * 10000 | floor / 100')" '>=' 99 %
}

# cost NAME COMMAND...
cost() {
    contender unsampled "sampled FXTPROF_SAMPLE=off ${*:2}"
    contender sampled "sampled ${*:2}"
    race
    at_most "$1, sampled at 1 kHz" sampled unsampled 1.04
    rooted "$1"
}
cost 'script 2000' ./script-native 2000
cost 'templates 10000' ./templates-native 10000
cost 'a loop in python3' "$LOOP" 12000000

# lost_us SETTING: the median of the time that a second of computing loses.
lost_us() {
    local round lost=()
    for ((round = 0; round < ROUNDS; round++)); do
        clear_output
        lost+=("$(sampled "$1" ./gaps-native 2>run.log)")
    done
    median "${lost[@]}"
}
unsampled_us=$(lost_us FXTPROF_SAMPLE=off)
for sampler in perf timer; do
    verdict "time in the interrupts of SAMPLER=$sampler" \
        "$(quotient $(($(lost_us FXTPROF_SAMPLER=$sampler) - unsampled_us)) 10000)" '<=' 4 %
    rooted "SAMPLER=$sampler"
done

contender unsampled 'traced FXTPROF_SAMPLE=off ./hello-native'
contender sampled 'traced ./hello-native'
race $((ROUNDS * 20))
at_most 'hello world, sampled' sampled unsampled 1.04

with_perf() {
    perf record -q -N --no-bpf-event -e cpu-clock -F 1000 --call-graph dwarf -o out/perf.data -- "$@"
    perf report -i out/perf.data --stdio >out/report.txt
    stat -c %s out/perf.data >perf-bytes
}

# With every category, as a user would run it.
with_fxtprof() {
    fxtprof record -o out/trace.fxt -- "$@"
    fxtprof report out/trace.fxt >out/report.txt
    stat -c %s out/trace.fxt >trace-bytes
}

contender perf "with_perf $LOOP 12000000"
contender fxtprof "with_fxtprof $LOOP 12000000"
race
at_most 'python3: from the start to a printed report' fxtprof perf 1
verdict "python3: the file, against perf's" "$(quotient "$(<trace-bytes)" "$(<perf-bytes)" 3)" '<=' 0.1 'x perf' \
    "$(<trace-bytes) and $(<perf-bytes) bytes"
