# shellcheck shell=bash
# For the tests of sessions: a name that is theirs alone, and a program that takes commands.
# shellcheck source=tests/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../lib.sh"
# shellcheck source=tests/orders.sh
source "$SOURCE_DIR/tests/orders.sh"
need jq

NAME=test-$$-$RANDOM
export FXTPROF_QUIET=1
instrumented puppet "$PROGRAMS/sessions/puppet.c"

at_exit "timeout 10 fxtprof session terminate $NAME >/dev/null 2>&1"

# session ACTION [OPTION...]
session() {
    timeout 60 fxtprof session "$1" "$NAME" "${@:2}"
}

# field JSON_PATH ACTION [OPTION...]
field() {
    session "${@:2}" --json | jq -r "$1"
}

run_puppet() {
    exec env "$@" LD_PRELOAD="$LIBRARY" ./puppet 2>puppet.log
}

# start_puppet VARIABLE=VALUE...: sets PUPPET to its pid, once it is waiting for an order.
start_puppet() {
    start_taking_orders run_puppet "$@"
    PUPPET=$!
}

end_puppet() {
    end_orders "$PUPPET"
}

# assert_calls WHAT TRACE EARLY LATE
assert_calls() {
    assert_equal "$1" "$3 $4" "$(calls_of "$2" early) $(calls_of "$2" late)"
}

# column_of TRACE FUNCTION COLUMN [OPTION...]: from its report.
column_of() {
    fxtprof report "$1" --format csv "${@:4}" 2>/dev/null | awk -F, -v name="$2" -v key="$3" '
        NR == 1 { for (i = 1; i <= NF; i++) if ($i == key) at = i }
        $1 == name { sum += $at } END { printf "%d\n", sum }'
}
