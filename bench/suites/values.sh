# shellcheck shell=bash
# What it costs to record a call's arguments and result, up to the finished file.
build values values.c

for count in 3000000 30000000; do
    contender patched "traced FXTPROF_PATCH=add ./values-native $count"
    contender values "traced FXTPROF_ARGS=add ./values-native $count"
    contender uftrace "uftrace_record -P add -a ./values-native $count"
    race
    at_most "$((count / 1000000))M calls with two integers and a result" values patched 3
    faster_than "$((count / 1000000))M calls" values uftrace 1
done

contender hooks 'traced ./values 30000000'
contender values 'traced FXTPROF_ARGS=add ./values 30000000'
race
times_of '30M calls, instrumented' values hooks

contender patched 'traced FXTPROF_PATCH=first ./values-native 2000000 text'
contender values 'traced FXTPROF_ARGS=first ./values-native 2000000 text'
contender uftrace 'uftrace_record -P first -a ./values-native 2000000 text'
race
times_of '2M calls with a string' values patched
times_of '2M calls with a string' values uftrace
