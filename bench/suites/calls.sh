# shellcheck shell=bash
# What it costs to time every call, up to the finished file.
build calls calls.c
build_script
build_floor

for work in 'script 100' 'calls 35'; do
    contender floor "LD_PRELOAD=./floor.so ./$work"
    contender fxtprof "traced ./$work"
    contender unbudgeted "traced FXTPROF_BUDGET=all ./$work"
    contender uftrace "uftrace_record ./$work"
    contender native "./${work/ /-native }"
    race
    times_of "$work" fxtprof native
    times_of "$work, uftrace" uftrace native
    at_most "$work" fxtprof floor 1.15
    faster_than "$work" fxtprof uftrace 3.5
    at_most "$work, BUDGET=all" unbudgeted floor 2.2
done

contender floor 'LD_PRELOAD=./floor.so ./calls 34 2'
contender fxtprof 'traced ./calls 34 2'
race
at_most 'calls 34 2, two threads busy' fxtprof floor 1.5
