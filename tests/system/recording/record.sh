#!/bin/bash
# fxtprof record: the settings as flags, and the program's own status.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../../lib.sh"

instrumented calls "$WORKLOADS/calls.c"
fxtprof record -o run.fxt --budget '1 k' --clock=MONOTONIC -- ./calls 20 2>messages
assert_equal "calls of fib" 21891 "$(calls_of run.fxt fib)"
assert_between "calls kept" 500 1000 "$(grep -o '[0-9]* kept' messages | cut -d ' ' -f 1)"

FXTPROF_BUDGET=10 fxtprof record -o run.fxt --budget all ./calls 10 2>messages
assert_match "a flag beats its variable" "179 calls seen, 179 kept" "$(<messages)"

assert_status 7 fxtprof record -q -o run.fxt sh -c 'exit 7'
# shellcheck disable=SC2016 # for the inner shell
assert_status 143 fxtprof record -o killed.fxt sh -c 'kill $$' 2>messages
assert_match "the message after a signal" "wrote killed.fxt" "$(<messages)"
assert_match "the cause in the trace" "killed by SIGTERM" "$(fxtprof dump killed.fxt)"

# refused STATUS REGEX ARGUMENT...
refused() {
    assert_status "$1" fxtprof record "${@:3}" >out 2>messages
    assert_match "the refusal of ${*:3}" "$2" "$(<messages)"
    assert_equal "the program's output" "" "$(<out)"
}
refused 2 "--mode sideways is not valid; accepted: streaming, circular, oneshot" --mode sideways echo ran
refused 2 "did you mean --budget" --budgit 5 echo ran
FXTPROF_BUFFER=1 refused 2 "FXTPROF_BUFFER=1 is not valid" echo ran
refused 2 "nothing to run" --
refused 127 "cannot run no-such-program: not found" no-such-program
refused 1 "missing/run.fxt.*No such file" -o missing/run.fxt echo ran
assert_equal "traces left" "./killed.fxt ./run.fxt" "$(echo ./*.fxt)"
