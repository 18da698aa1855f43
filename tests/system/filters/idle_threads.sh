#!/bin/bash
# A thread that runs no hook while the session records is shown by the manager, from its shadow
# stack. The filters apply to it as they do to a running thread.
# shellcheck source=tests/system/sessions/lib.sh
source "$(dirname "$0")/../sessions/lib.sh"

# open_calls TRACE: the functions of the main thread, which sleeps in main > serve > await_order.
open_calls() {
    profile_paths "$1" 2>/dev/null | sed 's/ .*//; s/.*>//' | xargs
}

# expect CALLS MODE ENDING FLAG...
expect() {
    local calls trace=run.fxt
    rm -f run.fxt snapshot.fxt
    session init -o run.fxt --mode "$2"
    start_puppet FXTPROF_SESSION="$NAME"
    order early 1 # after this, waiting for a line allocates nothing
    session start "${@:4}"
    case $3 in
    stop) session stop ;;
    snapshot)
        trace=snapshot.fxt
        session snapshot -o "$trace"
        ;;
    restart)
        session stop
        session start --disposition clear --depth 1
        ;;
    kill)
        kill -KILL "$PUPPET"
        assert_status 137 wait "$PUPPET"
        ;;
    esac
    session terminate
    [[ $3 == kill ]] || end_puppet
    calls=$(open_calls "$trace")
    assert_equal "${*:2}" "$1" "$calls"
}

expect 'main serve await_order' streaming stop
for mode in streaming circular oneshot; do
    for ending in stop snapshot kill; do
        expect 'main serve' "$mode" "$ending" --depth 2
    done
    expect 'main' "$mode" restart --depth 2
done

# DEPTH counts from the call that ONLY names.
expect 'main serve' streaming stop --only serve --depth 1
expect 'main serve await_order' streaming stop --only serve --depth 2

expect 'main serve' streaming stop --exclude await_order
expect 'main' circular snapshot --exclude serve,await_order
