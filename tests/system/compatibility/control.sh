#!/bin/bash
# Each control request of release 0.1 still takes its fields, and gets the same replies, with their
# fields in the same order. settings.sh has the settings that `initialize` takes, and
# sessions/session_protocol.sh has the outcome of each request in each state.
# shellcheck source=tests/system/compatibility/lib.sh
source "$(dirname "$0")/lib.sh"
need python3

instrumented subject "$PROGRAMS/compatibility/subject.c"
instrumented alerting "$PROGRAMS/sessions/alerting.c"
joined="!FXTPROF_SESSION=$NAME LD_PRELOAD=$LIBRARY"

fxtprof session listen "$NAME"
assert_status 1 python3 "$SOURCE_DIR/tests/tools/control_client.py" "$NAME" >replies <<END
status id=a
start id=b
initialize id=c output=two%20words.fxt categories=thread detach=on provider=subject:64KiB: start_timeout_ms=1000 defer_transfer=off version=0.1
stop id=d
start id=e disposition=retain categories=function only=outer exclude=inner depth=3 min_duration=100s
start id=f
providers id=n
$joined ./subject 5 >/dev/null
snapshot id=g output=first.fxt
stop id=h write_results=off
start id=i disposition=clear-nondurable categories=function only= exclude= depth=2 min_duration=0
$joined ./subject 5 >/dev/null
stop id=j write_results=on
start id=k disposition=clear
$joined ./alerting hot
watch_alert id=l
categories id=m
snapshot id=o output=missing/out.fxt
status id=p
start id=q disposition=maybe
END
python3 "$SOURCE_DIR/tests/tools/control_client.py" "$NAME" >>replies <<<"terminate id=r"

assert_equal "the calls under the first filters" $'outer 1\nouter>leaf 5' "$(profile_paths first.fxt)"
assert_equal "the timeline under the first filters" 0 "$(from_report first.fxt .run.calls_in_timeline)"
assert_equal "the calls that were written at the stop" $'main 1\nmain>outer 1' "$(profile_paths 'two words.fxt')"

# Text for people, and numbers that differ between runs, keep only their key and their form.
# Categories may be added.
sed -E "s/$NAME/NAME/
    s/ (message|description|output)=\"[^\"]*\"/ \\1=TEXT/g
    s/ (manager_pid|pid|bytes_written|durable_percent|buffers|buffers_started|processes)=[0-9.]+/ \\1=NUMBER/g
    s/^(provider .* state=)\"(running|ended)\"/\\1STATE/
    /^category /{ /name=\"(function|thread|lock|heap|sched|io|log)\"/!d }" replies >mixed
# An event may come before or after the other lines of a reply, so the two are compared apart.
{ grep '^event ' mixed; grep -v '^event ' mixed; } >general
assert_extends "the replies" "$(<"$RELEASE/replies.txt")" "$(<general)"
