# shellcheck shell=bash
# For tests that steer a program: it reads orders from its input, and answers each with a line.

# start_taking_orders COMMAND...: returns once it waits for an order. Its pid is then in $!.
start_taking_orders() {
    rm -f orders answers
    mkfifo orders answers
    "$@" <orders >answers &
    exec 8>orders 9<answers
    read -rt 20 -u 9 _ || fail "the program did not start"
}

# order WORD [COUNT]
order() {
    echo "$*" >&8
    read -rt 20 -u 9 _ || fail "no answer to: $*"
}

# end_orders PID
end_orders() {
    exec 8>&-
    wait "$1"
}
