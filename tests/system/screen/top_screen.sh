#!/bin/bash
# fxtprof top, by keys and captured screens.
# shellcheck source=tests/system/screen/lib.sh
source "$(dirname "$0")/lib.sh"

open_terminal
start_shop fxtprof record -o t.fxt ./shop
order bake
run "fxtprof top $SHOP --interval 100ms --by function"
await_whole '^./shop .* calls/s' ' [1-9][0-9,]* .*knead'

# A page stays open, and follows the program.
keys / k n e Enter u
await 'Callers of knead' '└─ baker'
keys q 4
await 'Nothing in this interval'
order hold
await 'stuck +till +cashier'

# A pause keeps the figures, and the rows still lead on.
keys p
await '\[paused\]'
order release
keys Enter
await 'waiting in +cashier'
keys q
await 'stuck +till +cashier'
keys p
await 'Nothing in this interval'

touch snapshot-1.fxt
keys S
await '^Wrote snapshot-2.fxt'
assert_equal "the snapshot" "1 0" "$(calls_of snapshot-2.fxt hold_till) $(stat -c %s snapshot-1.fxt)"

order rest
end_shop
await '\[ended\]' '^The recording has ended'
keys q
await 'status 0>'

# An observation ends with the command.
start_shop ./shop
run "fxtprof top $SHOP"
await_whole '\[observed\]'
keys 1
await 'observed from outside'
keys S
await '^Wrote snapshot-3.fxt'
kill "$(screen_pid)"
await 'status 143>'
has_no_session "$SHOP" || fail "the observing manager is still there"

# A manager that has stopped does not freeze the keys. Its death is an error.
run "fxtprof top $SHOP --interval 100ms"
await_whole '\[observed\]'
manager=$(pgrep -P "$(pgrep -P "$(screen_pid)")")
at_exit "kill -CONT $manager 2>/dev/null"
kill -STOP "$manager"
keys '?'
await 'Pause, and go on' '\[no answer\]'
kill -9 "$manager"
await '^fxtprof: the manager has stopped or died' 'status 1>'
terminal_is '#{alternate_on}' 0 || fail "the screen is still there"
end_shop
