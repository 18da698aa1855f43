# shellcheck shell=bash
# What it costs a server to carry the library all the time.
build calls calls.c
build annotated annotated.c -I"$SOURCE_DIR/libprofile"
build_script
build_floor

# The trigger is on a function that is called once, and is never met.
for work in 'script 200' 'calls 36'; do
    contender floor "LD_PRELOAD=./floor.so ./$work"
    contender circular "traced FXTPROF_MODE=circular ./$work"
    contender trigger "traced FXTPROF_MODE=circular 'FXTPROF_TRIGGER=main>1h' ./$work"
    contender empty "./$work"
    contender stopped "traced FXTPROF_START=paused ./$work"
    race
    at_most "$work, circular" circular floor 1.1
    times_of "$work, circular with a TRIGGER" trigger floor
    at_most "$work, stopped" stopped empty 1.15
done

# The nanoseconds for which all the threads of a process have run.
time_on_core() {
    awk '{ sum += $1 } END { printf "%.0f", sum }' /proc/"$1"/task/*/schedstat
}

# The manager's share of a core, over a second in the middle of a busy run. It is the child of the
# supervisor, which is the program's.
measure_manager() {
    local program manager before
    FXTPROF_MODE=circular FXTPROF_OUTPUT=out/trace.fxt LD_PRELOAD=$LIBRARY ./calls 40 >run.log 2>&1 &
    program=$!
    sleep 0.5
    manager=$(pgrep -P "$(pgrep -P $program)")
    before=$(time_on_core "$manager")
    sleep 1
    share=$(quotient $(($(time_on_core "$manager") - before)) 10000000)
    kill $program
    wait $program || true
    timeout 10 tail --pid="$manager" -s 0.05 -f /dev/null || true
}
measure_manager
verdict 'the manager, circular' "$share" '<' 1 '% of a core'
FXTPROF_SAMPLE=off measure_manager
verdict 'the same with SAMPLE=off' "$share" '<' 1 '% of a core'

turns=20000000
for mode in streaming circular; do
    contender call "traced FXTPROF_MODE=$mode ./annotated $turns plain"
    contender duration "traced FXTPROF_MODE=$mode ./annotated-native $turns duration"
    contender argument "traced FXTPROF_MODE=$mode ./annotated-native $turns argument"
    race
    at_most "an annotated duration, $mode" duration call 1.5
    times_of "the same with an argument" argument call
done

contender plain "./annotated-native $((turns * 10)) plain"
contender duration "./annotated-native $((turns * 10)) duration"
race
figure 'an annotated duration without the library' \
    "$(quotient $((MEDIAN['duration'] - MEDIAN['plain'])) $((turns / 100)))" ns
