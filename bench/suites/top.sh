# shellcheck shell=bash
# What `top` costs a program that is being recorded. The time is the program's own, without the
# writing of its trace.
build_script

# run_beside SETTING COMMAND WATCHER: prints the program's microseconds.
run_beside() {
    local start program
    fxtprof session init "bench-$$" -o out/trace.fxt "$1" >run.log
    fxtprof session start "bench-$$" >run.log
    # shellcheck disable=SC2086 # a command line
    $3 "bench-$$" >top.log 2>&1 &
    start=${EPOCHREALTIME/./}
    # shellcheck disable=SC2086 # a command line
    FXTPROF_SESSION=bench-$$ LD_PRELOAD=$LIBRARY $2 >run.log
    program=$((${EPOCHREALTIME/./} - start))
    fxtprof session terminate "bench-$$" >run.log 2>&1
    wait $!
    echo $program
}

for work in '--patch=auto ./script-native 1500' '--mute=off ./script 350'; do
    alone='' watched=''
    for ((round = 0; round < ROUNDS; round++)); do
        clear_output
        alone+=" $(run_beside "${work%% *}" "${work#* }" true)"
        watched+=" $(run_beside "${work%% *}" "${work#* }" 'fxtprof top')"
    done
    set_times alone "$alone"
    set_times top "$watched"
    at_most "top on ${work#* ./}, ${work%% *}" top alone 1.01
done

# The microseconds for which the main threads of these processes have run.
main_threads_time() {
    local pid sum=0 ns
    for pid; do
        read -r ns _ <"/proc/$pid/task/$pid/schedstat"
        sum=$((sum + ns / 1000))
    done
    echo $sum
}

# share_over SECONDS PID...: their percentage of a core.
share_over() {
    local before after
    before=$(main_threads_time "${@:2}")
    sleep "$1"
    after=$(main_threads_time "${@:2}")
    quotient $((after - before)) $(($1 * 10000))
}

# Where no core is free, this comes out of the program's time.
fxtprof record -q -P auto -o out/trace.fxt ./script-native 100000 >run.log &
recorder=$!
sleep 1
manager=$(fxtprof session status "$(pgrep -P $recorder -x script-native)" --json | jq .manager_pid)
before=$(share_over 2 "$manager")
fxtprof top $recorder >top.log 2>&1 &
sleep 1.5
figure "top and the manager's main thread" "$(share_over 3 "$manager" $!)" '% of a core' "without top $before"
kill $recorder
wait || true
