# shellcheck shell=bash
# Makes a script fail if any command in it fails, wherever that command runs. The tests and the
# benchmarks both read it.
#
# errexit alone is not enough. It ends only the subshell in which a command fails, and bash drops
# that subshell's status when it is an argument, a here-string, a process substitution or the value
# of a `local`. So each failure is also written to a file, which the main shell reads when it exits.
#
# Bash runs no ERR trap inside a condition, after `!` or before `&&`. scripts/lint-errexit finds the
# places where that would hide a failure.
set -Eeuo pipefail
shopt -s inherit_errexit

STATE_DIR=$(mktemp -d)
EXIT_COMMANDS=()
# The script may end inside a function whose standard error is redirected.
exec {FIRST_STDERR}>&2

# fail MESSAGE: fails the whole script, from any subshell.
fail() {
    echo "FAIL: $*" >>"$STATE_DIR/failures"
    exit 1
}

# fail_for_now MESSAGE: the same, for what a busy machine can cause. Unless something else has failed
# before, the script exits with 75 (EX_TEMPFAIL), and tests/run-test runs it again.
fail_for_now() {
    [[ -s $STATE_DIR/failures ]] || : >"$STATE_DIR/temporary"
    fail "$@"
}

# on_error STATUSES COMMAND: for a pipeline, it gets the status of each part and the last command.
on_error() {
    local frame places=
    for ((frame = 1; frame < ${#BASH_SOURCE[@]}; frame++)); do
        places+="${places:+, from }${BASH_SOURCE[frame]##*/}:${BASH_LINENO[frame - 1]}"
    done
    fail "status $1 at $places: ${2%%$'\n'*}"
}

# at_exit COMMAND: runs it when the script ends, the latest first. Its status is ignored.
at_exit() {
    EXIT_COMMANDS=("$1" "${EXIT_COMMANDS[@]}")
}

on_exit() {
    local status=$? command
    trap - ERR
    set +e
    exec 2>&"$FIRST_STDERR"
    for command in "${EXIT_COMMANDS[@]}"; do eval "$command"; done
    if [[ -s $STATE_DIR/failures ]]; then
        cat "$STATE_DIR/failures" >&2
        status=1
        [[ ! -e $STATE_DIR/temporary ]] || status=75
    fi
    rm -rf "$STATE_DIR"
    exit "$status"
}

trap 'on_error "${PIPESTATUS[*]}" "$BASH_COMMAND"' ERR
trap on_exit EXIT
