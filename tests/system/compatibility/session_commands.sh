#!/bin/bash
# Each action and option of release 0.1's `fxtprof session` still has its effect, its exit status and
# its JSON. settings.sh has the settings that `init` takes.
# shellcheck source=tests/system/compatibility/lib.sh
source "$(dirname "$0")/lib.sh"

instrumented subject "$PROGRAMS/compatibility/subject.c"
instrumented alerting "$PROGRAMS/sessions/alerting.c"

session() {
    fxtprof session "$1" "$NAME" "${@:2}"
}

joined() {
    FXTPROF_SESSION=$NAME LD_PRELOAD=$LIBRARY "$@" >/dev/null
}

# describe WHAT: prints the keys of the JSON on standard input, and of the first item of its list.
describe() {
    jq -r "$KEYS \"$1 \\(keys_and_types)\", (.[] | arrays | .[0] // empty | \"$1 item \\(keys_and_types)\")"
}

check_actions() {
    local watcher
    rm -f ./*.fxt watched
    assert_status 1 session status --json | describe error
    session init --json --output run.fxt --categories thread --format-version 0.1 --start-timeout 2s |
        describe init
    session watch --json --count 1 >watched &
    watcher=$!
    wait_until test -s watched

    session start --json --categories function --only outer --exclude inner --depth 3 --min-duration 100s |
        describe start
    joined ./subject 5
    session snapshot --json --output first.fxt | describe snapshot
    assert_equal "the filters" $'outer 1\nouter>leaf 5' "$(profile_paths first.fxt)"
    assert_equal "--min-duration" 0 "$(from_report first.fxt .run.calls_in_timeline)"
    session stop --json | describe stop

    session start --disposition clear --categories function --only '' --exclude '' --depth 2
    joined ./subject 5
    session stop --write-results
    session start --disposition clear-nondurable
    joined ./alerting hot
    wait "$watcher"
    head -n 1 watched | describe watch-state
    tail -n 1 watched | describe watch-alert

    session status --json | describe status
    session categories --json | describe categories
    # A process that is alive and has joined: the shell, while it waits for the command.
    FXTPROF_SESSION=$NAME LD_PRELOAD=$LIBRARY sh -c "fxtprof session providers $NAME --json; true" |
        describe providers
    session providers --json >/dev/null
    fxtprof session list --json | jq --arg name "$NAME" 'walk(if type == "array" then map(select(.name == $name)) else . end
        )' | describe list
    session terminate --json | describe terminate
    assert_equal "--disposition, --depth and --write-results" $'main 1\nmain>outer 1' "$(profile_paths run.fxt)"

    session listen --json | describe listen
    session terminate
}

for SPELLING in long short; do
    check_actions >keys
    assert_extends "the keys of the JSON" "$(<"$RELEASE/session_json.txt")" "$(<keys)"
done

rm run.fxt
session init --output run.fxt --budget all --defer-transfer --provider subject:64KiB:heap --categories function
session start
joined ./subject 5
session stop --write-results
[[ ! -s run.fxt ]] || fail "--defer-transfer wrote early"
assert_status 1 session stop
assert_status 2 session init
assert_status 2 session start --disposition maybe
session terminate
assert_equal "--provider" true "$(from_report run.fxt '.run.peak_heap_bytes > 0')"

session init --attach --output attached.fxt &
wait_until session start 2>/dev/null
jobs -rp | grep -qx $! || fail "--attach did not stay"
session terminate
wait $!

assert_status 2 session init --format-version 0.0
assert_status 2 session init --start-timeout soon
assert_status 2 fxtprof session no-such-action
assert_all_used '^session-(start|stop|snapshot|terminate|status|providers|categories|watch|list|listen) |--(json|attach|provider|start-timeout|defer-transfer|format-version)' --help
