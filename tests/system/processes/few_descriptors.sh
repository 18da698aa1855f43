#!/bin/bash
# Under a low limit on descriptors, every process is still traced and every function named.
# shellcheck source=tests/system/processes/lib.sh
source "$(dirname "$0")/lib.sh"

COPIES=30
instrumented waiting "$PROGRAMS/processes/waiting.c"
for ((i = 0; i < COPIES; i++)); do cp waiting "copy$i"; done

# All the copies are alive at once, and each is deleted as soon as it has started.
mkfifo input
# shellcheck disable=SC2016 # for the inner shell
limited -n 24 timeout 60 fxtprof record -o run.fxt bash -c '
    exec 3<>input
    for program in copy*; do
        exec 4<input
        "./$program" 1 tell <&4 >"$program.out" 3>&- 4<&- &
        until [[ -s $program.out ]]; do read -rt 0.005 -u 3; done
        rm "$program"
    done
    exec 3>&-
    wait' 2>traced.err
assert_equal "named calls" $((3 * COPIES)) "$(calls_of run.fxt work)"
assert_no_match "messages" "not traced|untraced|Too many" "$(matching -v 'sampled\|samples' traced.err)"

assert_status 1 limited -n 16 timeout 20 fxtprof record -o none.fxt ./waiting 2>traced.err </dev/null
assert_match "the refusal" "needs 24 descriptors, .*ulimit -Hn.*; nothing is traced" "$(<traced.err)"
