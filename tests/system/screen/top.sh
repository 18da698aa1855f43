#!/bin/bash
# The request `recent`, and what `fxtprof top` prints from it off a terminal.
# shellcheck source=tests/system/screen/lib.sh
source "$(dirname "$0")/lib.sh"
need python3
need jq

NAME=test-$$-$RANDOM
CLIENT=$SOURCE_DIR/tests/tools/recent_client.py
at_exit "timeout 10 fxtprof session terminate $NAME >/dev/null 2>&1"

ask() {
    echo recent.fxt >&6
    read -rt 20 -u 7 _ || fail "no recent profile"
}

# figure VIEW NAME COLUMN: from the latest answer.
figure() {
    fxtprof report recent.fxt --by "$1" --format json |
        jq --arg name "$2" "[.rows[] | select(.function == \$name or .lock == \$name) | $3] | add // 0"
}

interval_ns() {
    fxtprof report recent.fxt --format json | jq .run.elapsed_ns
}

top() {
    timeout 20 fxtprof top --interval 100ms --count 1 --top 0 "$@" 8>&-
}

# prints REGEX ARGUMENT...
prints() {
    top "${@:2}" >top.txt
    grep -qE -- "$1" top.txt
}

# Each answer has exactly what has happened since the one before.
fxtprof session init "$NAME" -o whole.fxt >/dev/null
assert_match "a session that has not started" 'is not recording' "$(top "$NAME")"
fxtprof session start "$NAME" >/dev/null
mkfifo questions replies
python3 "$CLIENT" ask "$NAME" <questions >replies &
exec 6>questions 7<replies
start_shop env FXTPROF_SESSION="$NAME" LD_PRELOAD="$LIBRARY" ./shop
order sell 50
ask
assert_equal "the first answer" 0 "$(figure function weigh .calls)"
order sell 700
order stock 300
ask
assert_equal "calls and allocations" "700 1 300 307200" "$(figure function weigh .calls) \
$(figure function sell .calls) $(figure heap stock .allocations) $(figure heap stock .leaked_bytes)"
assert_equal "the paths" "main>carry_out>sell>weigh 700" "$(profile_paths recent.fxt | grep weigh)"
order sell 5
order stock 2
ask
assert_equal "the next interval" "5 2048" "$(figure function weigh .calls) $(figure heap stock .leaked_bytes)"

# An open call has the interval's time, and a wait is listed until it ends.
order hold
is_stuck() {
    ask
    [[ $(figure lock till 'select(.kind == "stuck") | .waits') == 1 ]]
}
wait_until is_stuck
ask
ns=$(interval_ns)
assert_equal "the open calls" "0 $ns $ns $ns" "$(figure function main .calls) $(figure function main .total_ns) \
$(figure function cashier .self_ns) $(figure function cashier .waiting_ns)"
assert_match "a named session, by pid" 'stuck +till +cashier' "$(top "$SHOP" --by lock)"
order release
ask
assert_equal "the wait's end" "1 1" \
    "$(figure lock till 'select(.kind == "contention") | .waits') $(figure function cashier .calls)"
assert_between "the call's last part" 0 "$(interval_ns)" \
    "$(figure function cashier .total_ns)"

# A clearing frees all that the last reading was of.
fxtprof session stop "$NAME" >/dev/null
fxtprof session start "$NAME" --disposition clear >/dev/null
ask
ask
assert_equal "a thread that sleeps through the start" "$(interval_ns)" "$(figure function main .total_ns)"
order sell 9
ask
assert_equal "after a clearing" 9 "$(figure function weigh .calls)"
assert_between "its time when it has woken" 1 "$(interval_ns)" "$(figure function main .total_ns)"

# The workers are busy meanwhile, and the trace loses nothing to the readings.
echo 'sell 1000000' >&8
calls=0
has_all_calls() {
    ask
    calls=$((calls + $(figure function weigh .calls)))
    ((calls >= 1000000))
}
wait_until has_all_calls
read -rt 20 -u 9 _
assert_equal "the sum of the intervals" 1000000 $calls
exec 6>&-
timeout 20 fxtprof top "$NAME" --interval 100ms >until_end.txt 2>&1 8>&- &
wait_until test -s until_end.txt
fxtprof session terminate "$NAME" >/dev/null
wait $!
assert_match "at the end" 'the recording has ended' "$(<until_end.txt)"
assert_equal "the trace" 1000009 "$(calls_of whole.fxt weigh)"
end_shop

# A private session, with rates and a heap that shrinks.
start_shop env FXTPROF_OUTPUT=private.fxt LD_PRELOAD="$LIBRARY" ./shop
order bake
order stock 1024
wait_until prints '^ *[0-9.]+% .* [1-9][0-9,]* .* knead' "$SHOP"
wait_until prints 'usleep +a timer +baker' "$SHOP" --by io
assert_no_match "--by" 'Functions' "$(<top.txt)"
timeout 20 fxtprof top "$SHOP" --interval 100ms >shrinking.txt 2>&1 8>&- &
wait_until test -s shrinking.txt
order clear 1
wait_until grep -qE -- '-1.00 KiB +stock' shrinking.txt
order rest
end_shop
wait $!

start_shop fxtprof record --mode circular -o ring.fxt ./shop
assert_match "a flight recorder" 'In circular.*until a snapshot' "$(top "$SHOP")"
end_shop

# A process without the library is observed, and nothing stays behind.
if runs_natively "observing"; then
    mkdir empty
    start_shop ./shop
    order hold
    (cd empty && timeout 20 fxtprof top "$SHOP" --interval 300ms --count 1 8>&-) >observed.txt
    assert_match "an observed process" 'last [0-9]+' "$(<observed.txt)"
    has_no_session "$SHOP" || fail "the observing manager is still there"
    assert_equal "files" "" "$(ls -A empty)"
    fxtprof top "$SHOP" --interval 100ms >killed.txt 8>&- &
    wait_until test -s killed.txt
    if runs_as_root "an observed process's waits, which Yama may hide"; then
        wait_until grep -qE 'till +cashier' killed.txt
    fi
    kill -9 $!
    wait_until has_no_session "$SHOP"
    order release
    end_shop
fi

# Errors.
python3 "$CLIENT" refuse "$NAME" >old.txt &
wait_until test -s old.txt
assert_status 1 top "$NAME" 2>err
assert_match "an older manager" 'older release' "$(<err)"
wait $!
assert_status 1 top "$NAME" 2>err
assert_match "no session" "there is no session $NAME" "$(<err)"
assert_status 1 top 8388608 2>err
assert_match "no process" 'no such process' "$(<err)"
assert_status 1 top "$NAME" --through @missing 2>err
assert_match "a faulty list" 'missing' "$(<err)"
assert_status 2 top "$NAME" --interval 1ms 2>err
assert_status 2 top "$NAME" --by thread 2>err
assert_status 2 top 2>err
