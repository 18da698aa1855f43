# shellcheck shell=bash
# Patching the optimized binary: up to the finished file, with planning and the time before muting.
build_script
build templates templates.cpp
build_floor
# Without this, the compiler turns half of the calls into a loop.
build all_calls calls.c -fno-optimize-sibling-calls
PYTHON=/usr/bin/python3

patched() {
    traced FXTPROF_PATCH=auto FXTPROF_CATEGORIES=function "$@"
}

# against_native NAME COMMAND...: each takes more than 2 s.
against_native() {
    contender native "${*:2}"
    contender patched "patched ${*:2}"
    race
    at_most "$1, -P auto" patched native 1.2
}
against_native 'script 3200' ./script-native 3200
against_native 'templates 14000' ./templates-native 14000
against_native 'a loop in python3' $PYTHON "$SOURCE_DIR/bench/workloads/loop.py" 20000000

# The floor's program has hooks, and makes the same calls.
contender floor 'LD_PRELOAD=./floor.so ./all_calls 38'
contender patched 'patched FXTPROF_MUTE=off ./all_calls-native 38'
race
at_most 'calls 38, MUTE=off' patched floor 1.5
made=$(awk '$1 == "calls" { print $2 }' run.log)
counted=$(fxtprof report out/trace.fxt --format csv | awk -F, '$1 == "fib" { print $2 }')
verdict 'calls 38, MUTE=off: calls counted' "$counted" == "$made" calls

# against_uftrace NAME COMMAND...
against_uftrace() {
    clear_output
    if ! uftrace_record -P . "${@:2}" >run.log 2>&1 || grep -q 'terminated by signal' run.log; then
        figure "$1, MUTE=off: faster than uftrace" - '' 'it crashes under uftrace record -P .'
        return
    fi
    contender patched "patched FXTPROF_MUTE=off ${*:2}"
    contender uftrace "uftrace_record -P . ${*:2}"
    race
    faster_than "$1, MUTE=off" patched uftrace 5
}
against_uftrace 'calls 36' ./all_calls-native 36
against_uftrace 'script 300' ./script-native 300
against_uftrace 'templates 3000' ./templates-native 3000

make --silent -C "$BUILD_DIR" tests/tools/plan
for file in $PYTHON "$(command -v redis-server)" \
    "$("${CC:-cc}" -print-file-name=libsqlite3.so.0)" "$("${CC:-cc}" -print-file-name=libstdc++.so.6)"; do
    speeds=()
    for ((round = 0; round < ROUNDS; round++)); do
        "$BUILD_DIR/tests/tools/plan" "$file" 1 >plan.txt
        read -r planned left bytes _ microseconds <plan.txt
        speeds+=("$(quotient "$bytes" "$microseconds" 1)")
    done
    verdict "${file##*/}: functions patched" "$(quotient $((100 * planned)) $((planned + left)))" '>=' 98 % \
        "$left of $((planned + left)) left alone"
    verdict "${file##*/}: planning on one core" "$(median "${speeds[@]}")" '>=' 15 MB/s
done
