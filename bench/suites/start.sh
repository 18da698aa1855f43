# shellcheck shell=bash
# The fixed cost of a session: starting the manager, naming the functions and writing the file. And
# that of each further process in it.
build hello hello.c

contender untraced 'env ./hello'
contender fxtprof 'traced ./hello'
race $((ROUNDS * 10))
adds_at_most 'hello world, added' fxtprof untraced 1 5

# Each recipe is one process, since it needs no shell.
CHILDREN=500
printf 'all: %s\n%%.job:\n\t@./hello-native\n' "$(seq -s ' ' -f %.0f.job $CHILDREN)" >children.mk
contender untraced 'env -u MAKEFLAGS make -s -f children.mk'
contender fxtprof 'traced env -u MAKEFLAGS make -s -f children.mk'
race
adds_at_most 'each child of make, added' fxtprof untraced $CHILDREN 1
