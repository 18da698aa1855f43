#!/bin/bash
# TRIGGER hands over the slow call, with its true start and its ancestors.
# shellcheck source=tests/system/annotations/lib.sh
source "$(dirname "$0")/lib.sh"
need_perfetto
export FXTPROF_QUIET=1 FXTPROF_MODE=circular

# A loaded machine can make any call slow, so the tests look for the snapshot that they mean.
# snapshot_with STEM REGEX
snapshot_with() {
    local file count
    for file in "$1".[0-9]*.fxt; do
        [[ -e $file ]] || continue
        count=$(fxtprof dump "$file" | matching -cE "$2")
        if ((count > 0)); then
            echo "$file"
            return
        fi
    done
    fail "no snapshot of $1 has /$2/"
}

# The path to the last span that met the trigger; its name is in the instant.
PATH_OF_SLOW="select group_concat(name, '>') from (select name from ancestor_slice(
    (select id from slice where name = 'trigger' order by ts desc limit 1)) order by depth)"

instrumented server "$SOURCE_DIR/examples/server.c"
assert_equal "the server's answers" "$(./server)" "$(FXTPROF_SNAPSHOT_INTERVAL=0 FXTPROF_MAX_SNAPSHOTS=1k \
    FXTPROF_BUFFER=256KiB FXTPROF_TRIGGER='handle_request>15ms' traced out.fxt ./server)"
snapshot=$(snapshot_with out 'was not in the cache')
assert_equal "one slow request among 100,000" "serve>handle_request>request>look_up>scan_archive
request 23313 is slow" "$(answers "$snapshot" \
    "select group_concat(name, '>') from (select name from ancestor_slice(
        (select id from slice where name = 'read_record' limit 1)) order by depth)" \
    "select 'request ' || extract_arg(r.arg_set_id, 'id') || ' is slow' from slice h
        join slice r on r.parent_id = h.id and r.name = 'request'
        where h.name = 'handle_request' and h.dur > 15e6 and extract_arg(r.arg_set_id, 'key') > 4095")"

instrumented slow "$PROGRAMS/annotations/slow_calls.c"
export FXTPROF_BUFFER=32KiB

# check CASE TRIGGER NAME PATH
check() {
    local before after
    read -r before after < <(FXTPROF_TRIGGER=$2 traced "$1.fxt" ./slow "$1")
    wait_until test -e "$1.1.fxt"
    assert_equal "$1, with TRIGGER=$2" "$4
true start, whole length" "$(answers "$1.1.fxt" "$PATH_OF_SLOW" \
        "select 'true start, whole length' from slice where name = '$3' and dur >= 59.9e6
            and ts between $before - 2e5 and $after + 2e5
            and extract_arg(arg_set_id, 'inherited') is null
            and extract_arg(arg_set_id, 'unfinished') is null")"
    rm -f "$1".*fxt
}

check call 'nothing>1s, handle_* > 50 ms' handle_get 'main>dispatch>handle_get'
check jump 'handle_*>50ms' handle_abort 'main>dispatch>handle_abort'
check duration 'select>50ms' select 'main>dispatch>query>select'
FXTPROF_MODE=streaming FXTPROF_BUDGET=1000 check call 'handle_get>50ms' handle_get \
    'main>dispatch>handle_get'

count_snapshots() {
    rm -f count.*fxt
    traced count.fxt ./slow often >/dev/null
    find . -name 'count.[0-9]*.fxt' | wc -l
}
export FXTPROF_TRIGGER='handle_get>50ms'
assert_equal "snapshots within the interval" 1 "$(FXTPROF_SNAPSHOT_INTERVAL=1h count_snapshots)"
assert_equal "snapshots past the cap" 2 \
    "$(FXTPROF_SNAPSHOT_INTERVAL=0 FXTPROF_MAX_SNAPSHOTS=2 count_snapshots)"
assert_equal "a limit that is not reached" 0 "$(FXTPROF_TRIGGER='handle_get>1min' count_snapshots)"

assert_match "a pattern that matches nothing" "TRIGGER pattern 'handel'" \
    "$(FXTPROF_QUIET=0 FXTPROF_TRIGGER='handel>1ms' traced typo.fxt ./slow 2>&1)"
for bad in handle_get 'handle_get>' '>10ms' 'handle_get>10' 'a>1ms,b'; do
    assert_status 2 fxtprof record --trigger "$bad" ./slow 2>complaint
    assert_match "the complaint about '$bad'" 'handle_request>10ms' "$(<complaint)"
done
