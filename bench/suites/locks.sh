# shellcheck shell=bash
# What the hooks add to a lock that nobody else wants. The workload ends with 200 ms of waiting,
# so each side is also run without pairs, and that time is taken off.
build locks locks.c

PAIRS=20000000
contender native "./locks-native $PAIRS"
contender fxtprof "traced ./locks-native $PAIRS"
contender native_rest './locks-native 0'
contender fxtprof_rest 'traced ./locks-native 0'
race
take_off native native_rest
take_off fxtprof fxtprof_rest
at_most 'uncontended lock and unlock' fxtprof native 1.3
