#!/bin/bash
# A value goes to its own call or to none, whatever happens between a call's events.
# shellcheck source=tests/system/values/lib.sh
source "$(dirname "$0")/lib.sh"

# Prints how many requests have all their values. It fails if any value is wrong, or is under the wrong
# caller.
whole_requests() {
    replay t.fxt | awk '
        function check(holds) { if (!holds) { print "wrong: " $0 >"/dev/stderr"; exit 1 } }
        { depth = match($0, /[^ ]/); id_at[depth] = ""; split($0, part, /[(), ="]+/) }
        { first = part[1] == "" ? 2 : 1; name = part[first]; id = part[first + 2]; result = $NF }
        name == "handle" && id != "" {
            id_at[depth] = id
            check(part[first + 4] == "/" id)
            check(!/ = / || result == id + 1 || result == "<unknown>")
            whole += result == id + 1
        }
        name == "look_up" && id != "" {
            check(id_at[depth - 2] == "" || id_at[depth - 2] == id)
            check(!/ = / || result == -id || result == "<unknown>")
        }
        END { print whole + 0 }'
}

serve() {
    record --args handle,look_up "$@"
}

check() {
    echo "== built with: $*"
    build requests requests.c "$@"
    export FXTPROF_BUFFER=32KiB

    serve ./requests plain 3000
    assert_equal "requests" 3000 "$(whole_requests)"
    serve --budget all ./requests threads 3000
    assert_equal "requests in two threads, written as they come" 6000 "$(whole_requests)"
    serve ./requests fibers 1000
    assert_equal "requests on two fibers, but the one that is left" 1999 "$(whole_requests)"
    serve ./requests jumps 3000
    assert_equal "requests that were not left by a jump" 2000 "$(whole_requests)"
    serve ./requests fork 1000
    assert_equal "requests in two processes" 2000 "$(whole_requests)"
    serve ./requests signals 20000
    assert_between "requests among signals" 10000 9999999 "$(whole_requests)"
    serve --mode circular ./requests plain 3000
    assert_between "requests in a ring" 20 300 "$(whole_requests)"
    serve -P tiny --mode circular ./requests fibers 1000
    assert_between "requests on two fibers, in a ring" 0 2 "$(whole_requests)"
    serve --only look_up ./requests plain 10
    assert_equal "calls under ONLY" 20 "$(replay | grep -c '^look_up(id=[0-9]*) = -')"
    serve -P tiny --mute auto --mute-calls 100 --mute-below 1s ./requests plain 20000
    assert_equal "requests that are tiny, but not muted" 20000 "$(whole_requests)"
    fxtprof record -q -o t.fxt --args handle,look_up --overflow drop ./requests threads 50000
    assert_between "requests between drops" 1 100000 "$(whole_requests)"

    serve --budget 300 ./requests slow 20000
    assert_match "the slow request, in a small budget" 'handle\(id=10000, path="/10000"\) = 10001' "$(replay)"
    assert_between "requests in a small budget" 3 300 "$(whole_requests)"

    rm t.fxt
    assert_status 137 fxtprof record -q -o t.fxt --args handle ./requests crash 7
    assert_equal "the request in which it died" 'handle(id=7, path="/7")' "$(replay | grep handle | tail -n 1 | sed 's/^ *//')"

    # The ring has long lost the start of the slow call.
    rm -f t.*.fxt
    FXTPROF_SNAPSHOT_INTERVAL=0 serve -P tiny --mode circular --trigger 'handle>290ms' ./requests slow 100
    assert_match "a trigger's snapshot" 'Slow +handle\(id=50, path="/50"\)( = [^ ]+)? took' \
        "$(for snapshot in t.*.fxt; do fxtprof report "$snapshot"; done)"
}
check -fno-optimize-sibling-calls
check -finstrument-functions
