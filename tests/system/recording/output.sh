#!/bin/bash
# An output's name may have spaces around it, ask for compression, or be standard output.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../../lib.sh"

instrumented waiting "$PROGRAMS/processes/waiting.c"
exec </dev/null
name=test-$$-$RANDOM
at_exit "timeout 10 fxtprof session terminate $name >/dev/null 2>&1"

traced $' spaced.fxt \n' ./waiting
assert_equal "calls under a trimmed name" 3 "$(calls_of spaced.fxt work)"

# assert_compressed TRACE CALLS: `check` would report a second gzip member.
assert_compressed() {
    gzip --test "$1"
    fxtprof check "$1" >&2
    assert_equal "calls in $1" "$2" "$(calls_of "$1" work)"
}

fxtprof record -o plain.fxt.gz ./waiting 10000 2>messages
assert_compressed plain.fxt.gz 30000
assert_match "the size" "wrote plain.fxt.gz \([1-4][0-9]{2} KiB\)" "$(<messages)"
assert_match "the newest trace" "reading plain.fxt.gz" "$(fxtprof report 2>&1)"

for mode in "--budget all" "--mode circular" "--mode oneshot"; do
    rm -f mode*
    # shellcheck disable=SC2086 # two words
    fxtprof record -q -o mode.fxt.gz $mode --trigger 'main>1ns' ./waiting 100
    assert_compressed mode.fxt.gz 300
    gzip --test mode.1.fxt.gz
    assert_equal "calls in the snapshot, $mode" 300 "$(calls_of mode.1.fxt.gz work)"
done

fxtprof session init $name -o ' parts.fxt.gz '
for part in 1 2; do
    fxtprof session start $name
    FXTPROF_SESSION=" $name " LD_PRELOAD=$LIBRARY ./waiting 10
    fxtprof session snapshot $name -o now.fxt.gz
    assert_compressed now.fxt.gz 30
    fxtprof session stop $name --write-results
    assert_compressed parts.fxt.gz $((30 * part))
done
fxtprof session terminate $name
assert_compressed parts.fxt.gz 60

for command in cut convert merge symbolize; do
    fxtprof $command spaced.fxt -o $command.fxt.gz
    assert_compressed $command.fxt.gz 3
done
fxtprof convert spaced.fxt -o events.json.gz
assert_match "compressed JSON" '"work"' "$(gzip -dc events.json.gz)"
fxtprof convert spaced.fxt -o profile.pb.gz
gzip -dc profile.pb.gz | grep -ac work

mkfifo pipe.fxt.gz
cat pipe.fxt.gz >piped.fxt.gz &
fxtprof record -q -o pipe.fxt.gz ./waiting
wait $!
assert_compressed piped.fxt.gz 3

for output in - /dev/stdout; do
    fxtprof record -q -o $output ./waiting 2>messages | cat >stdout.fxt
    assert_equal "the program's output" "done" "$(<messages)"
    fxtprof check stdout.fxt >&2
    assert_equal "calls on standard output" 3 "$(calls_of stdout.fxt work)"
done
assert_match "both streams in one pipe" "would be mixed" "$(assert_status 2 fxtprof record -o - ./waiting 2>&1)"

need_perfetto
assert_opens plain.fxt.gz
assert_equal "calls that Perfetto finds in both parts" 60 \
    "$(sql parts.fxt.gz "select count(*) from slice where name = 'work'")"
