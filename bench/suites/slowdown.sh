# shellcheck shell=bash
# How much longer an unmodified program takes, up to the finished file, with each way of recording and
# with each peer. sqlite3 is Debian's, and nothing was tuned for it.
build_script
build templates templates.cpp

# slowdown NAME PRELOAD_LIMIT PATCHED_LIMIT COMMAND...: a limit of - is none.
slowdown() {
    contender native "env ${*:4}"
    contender preload "traced ${*:4}"
    contender patched "traced FXTPROF_PATCH=auto ${*:4}"
    contender 'no heap' "traced FXTPROF_CATEGORIES=-heap ${*:4}"
    contender perf "perf record -q -N --no-bpf-event -e cpu-clock -F 1000 --call-graph dwarf -o out/perf.data -- ${*:4}"
    contender heaptrack "heaptrack -o out/heaptrack ${*:4}"
    race
    if [[ $2 == - ]]; then
        times_of "$1, plain preload" preload native
        times_of "$1, -P auto" patched native
    else
        at_most "$1, plain preload" preload native "$2"
        at_most "$1, -P auto" patched native "$3"
    fi
    times_of "$1, without the heap" 'no heap' native
    times_of "$1, perf record" perf native
    times_of "$1, heaptrack" heaptrack native
}

slowdown 'script 1500' 1.35 1.5 ./script-native 1500
slowdown 'templates 7000' 1.35 1.5 ./templates-native 7000
slowdown sqlite3 - - sqlite3 :memory: "'.read $SOURCE_DIR/bench/workloads/orders.sql'"
