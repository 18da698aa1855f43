#!/bin/bash
# How programs and commands find a session, and how it ends.
# shellcheck source=tests/system/sessions/lib.sh
source "$(dirname "$0")/lib.sh"
need jq

has_joined() {
    order late 0
    [[ $(field .processes status) == 1 ]]
}

assert_equal "no session" NOT_INITIALIZED "$(assert_status 1 field .error start)"
assert_status 1 session status 2>/dev/null
assert_status 2 fxtprof session init 'no/name' 2>/dev/null
assert_status 2 session init --format-version 0.0 2>/dev/null
# Each finds the name free, though the manager that refused the one before had to exit first.
for _ in {1..40}; do assert_status 2 session init --provider 'puppet:lots' 2>/dev/null; done
assert_match "a missing folder" "cannot write" "$(assert_status 2 session init -o missing/out.fxt 2>&1)"

# A program that was there first joins, and then joins the next session of the name as well.
start_puppet FXTPROF_SESSION="$NAME"
order worker 1
for round in first second; do
    order early 1000
    session init -o "$round.fxt"
    wait_until has_joined
    assert_status 2 session init 2>/dev/null
    session start
    order early 3
    order fork 2
    assert_equal "providers" "puppet $PUPPET" "$(field '.providers[] | "\(.name) \(.pid)"' providers)"
    wait_until test "$(field '.providers[0].buffers_started' providers)" = 2
    assert_match "list" "$NAME +STARTED +streaming +1 +$PWD/$round.fxt" "$(fxtprof session list)"
    session terminate
    paths=$(profile_paths "$round.fxt" 2>/dev/null)
    assert_match "$round: open calls have their names" "main>serve>early 3" "$paths"
    assert_match "$round: children" "main>serve>fork_child>in_child 2" "$paths"
    assert_match "$round: other threads" "worker>request>leaf" "$paths"
done
end_puppet
assert_equal "the program is told nothing" "" "$(cat puppet.log)"
assert_equal "nothing is left" "" "$(matching "/name/$NAME" /proc/net/unix)"

# The worker joins, and is held up before it has announced the modules. The main thread records all
# the same, from the moment that the session has started.
is_counted() {
    [[ $(field .processes status) == 1 ]]
}
start_puppet FXTPROF_SESSION="$NAME"
order worker 1
order lock_loader 1
session init -o slow_join.fxt
wait_until is_counted
session start
order early 3
session terminate
end_puppet
assert_equal "calls during a slow join" 3 "$(calls_of slow_join.fxt early 2>/dev/null)"

# A run that lies wholly within the session is no window.
session init -o whole.fxt
session start
echo "early 4" | fxtprof record --session "$NAME" ./puppet >/dev/null
assert_equal "past statistics" "puppet ended" "$(field '.providers[] | "\(.name) \(.state)"' terminate)"
assert_equal "a whole run" "4" "$(calls_of whole.fxt early 2>&1)"

# A private session, by the pid of its program.
start_puppet FXTPROF_START=paused FXTPROF_OUTPUT=private.fxt
order early 10
assert_equal "paused" INITIALIZED "$(NAME=$PUPPET field .state status)"
NAME=$PUPPET session start
order early 2
NAME=$PUPPET session snapshot -o - | cat >piped.fxt
NAME=$PUPPET session stop
order late 1
end_puppet
assert_calls "a snapshot down a pipe" piped.fxt 2 0
assert_calls "a private session" private.fxt 2 0

# The same by the pid of `fxtprof record`, which is what $! gives.
mkfifo recorded.orders recorded.answers
fxtprof record -o recorded.fxt ./puppet <recorded.orders >recorded.answers &
recorder=$!
exec {orders}>recorded.orders {answers}<recorded.answers
echo "early 3" >&"$orders"
read -rt 20 -u "$answers" _
NAME=$recorder session snapshot -o by-recorder.fxt
exec {orders}>&- {answers}<&-
wait $recorder
assert_equal "a snapshot by the pid of record" 3 "$(calls_of by-recorder.fxt early 2>/dev/null)"

start_puppet FXTPROF_OUTPUT=terminated.fxt
order early 1
NAME=$PUPPET session terminate
order early 1000000
end_puppet
assert_calls "terminated before its program" terminated.fxt 1 0
assert_equal "which is told nothing" "" "$(cat puppet.log)"

# An attached session ends with its client, however that ends.
fxtprof session init "$NAME" --attach -o attached.fxt &
client=$!
wait_until session status >/dev/null 2>&1
wait_until session start 2>/dev/null
session watch >watched &
watcher=$!
wait_until test -s watched
echo "late 6" | FXTPROF_SESSION=$NAME LD_PRELOAD=$LIBRARY ./puppet >/dev/null
session stop
kill -9 "$client"
wait "$watcher"
assert_equal "events" "STARTED STOPPING STOPPED TERMINATING READY" "$(cut -d ' ' -f 2 watched | xargs)"
assert_calls "its trace is written" attached.fxt 0 6
