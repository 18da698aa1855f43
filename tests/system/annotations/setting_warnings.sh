#!/bin/bash
# A category that nothing has, and a trigger that could not fire, each get a warning.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../../lib.sh"

instrumented subject "$PROGRAMS/annotations/settings_subject.c" -I"$SOURCE_DIR/libprofile"

warnings() {
    rm -f run.fxt
    fxtprof record -o run.fxt "$@" ./subject 2>&1 | matching warning:
}

# warns REGEX OPTION...: there is one warning, and it matches.
warns() {
    assert_match "warnings of ${*:2}" "^fxtprof: warning: $1[^"$'\n'"]*\$" "$(warnings "${@:2}")"
}

warns "no category matches 'functions'; there are function, " --categories functions,net
assert_match "the warning in the trace" "no category matches" "$(fxtprof report run.fxt)"
warns "no category matches '-heaps', 'x\*';" --categories 'all,-heaps,x*'
assert_equal "warnings of real categories" "" "$(warnings --categories 'Function, NET, ne*, -heap, -net')"

assert_equal "warnings of triggers that were not met" "" "$(warnings --trigger 'quick>1000s,request>1000s')"
DEAD="could not fire: nothing that it matches was timed"
for name in without_hooks usleep never_returns arrived; do
    warns "the TRIGGER '$name' $DEAD" --trigger "$name>1ns"
done
warns "no function matches the TRIGGER pattern 'missing'" --trigger 'missing>1s'
warns "the TRIGGER 'quick' $DEAD.*CATEGORIES leaves out function" --trigger 'quick>1s' --categories -function
warns "the TRIGGER 'request' $DEAD.*CATEGORIES may" --trigger 'request>1s' --categories -net
warns "the TRIGGER 'quick' $DEAD.*EXCLUDE" --trigger 'quick>1s' --exclude quick
warns "the TRIGGER 'quick' $DEAD.*ONLY" --trigger 'quick>1s' --only never_returns
warns "the TRIGGER 'quick' $DEAD.*earlier trigger" --trigger 'quic?>1000s,quick>1ns'
warns "the TRIGGER 'quick' could not fire: the session was never started" --trigger 'quick>1s' --start paused
warns "no TRIGGER can take a snapshot: MAX_SNAPSHOTS is 0" --trigger 'quick>1000s' --max-snapshots 0
