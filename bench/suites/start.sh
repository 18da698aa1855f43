# shellcheck shell=bash
# The fixed cost of a session: starting the manager, naming the functions and writing the file.
build hello hello.c

contender untraced 'env ./hello'
contender fxtprof 'traced ./hello'
race $((ROUNDS * 10))
added=$((MEDIAN['fxtprof'] - MEDIAN['untraced']))
verdict 'hello world, added' "$(quotient "$added" 1000 1)" '<=' 15 ms \
    "$(both_times fxtprof untraced)"
