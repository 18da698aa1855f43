# shellcheck shell=bash
# What is left of the cost once the hot and tiny functions are muted, up to the finished file.
build_script
build templates templates.cpp

# against_native WORKLOAD ROUNDS
against_native() {
    contender native "./$1-native $2"
    contender muted "traced FXTPROF_MUTE=auto ./$1 $2"
    race
}

against_uftrace() {
    contender muted "traced FXTPROF_MUTE=auto ./$1 $2"
    contender uftrace "uftrace_record ./$1 $2"
    race
    faster_than "$1 $2, MUTE=auto" muted uftrace 12
}

against_native script 1000
at_most 'script 1000, MUTE=auto' muted native 3
against_uftrace script 100

against_native templates 2000
figure 'templates 2000, MUTE=auto' "$(ratio muted native)" 'x native' "$(both_times muted native)"
against_uftrace templates 100
