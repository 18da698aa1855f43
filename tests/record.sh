# shellcheck shell=bash
# For tests that record one command after another into t.fxt.

# record [OPTION...] COMMAND...: sets $OUTPUT to the program's, and $MESSAGES to the exit message.
record() {
    local status=0
    OUTPUT=$(timeout -k 5 60 fxtprof record -o t.fxt "$@" 2>messages) || status=$?
    MESSAGES=$(<messages)
    assert_equal "exit status of $* ($OUTPUT $MESSAGES)" 0 "$status"
    fxtprof check t.fxt >check.out 2>&1 || fail "$*: $(<check.out)"
}
