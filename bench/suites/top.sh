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

for work in '--patch=auto ./script-native 1500' '--mute=off ./script 130'; do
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
