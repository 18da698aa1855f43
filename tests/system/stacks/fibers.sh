#!/bin/bash
# Each fiber has a stack of its own, on whichever thread it runs.
# shellcheck source=tests/matrix.sh
source "$(dirname "$0")/../../matrix.sh"

fiber_tracks() {
    fxtprof dump "$1" | grep -oE 'fiber [0-9]+' | sort -u | wc -l
}

check() {
    assert_succeeds run.fxt ./fibers
    assert_equal output "10496 steps" "$OUTPUT"
    assert_paths run.fxt "main 1" "main>migrate 1" "main>migrate>scheduler 1" \
        "main>migrate>scheduler>resume 2000" "main>migrate>scheduler>resume>step 2000" \
        "scheduler 1" "scheduler>resume 2000" "scheduler>resume>step 2000" \
        "migrant 4" "migrant>yield 3996" "migrant>yield>step 3996" \
        "main>one_shots 1" "main>one_shots>resume 1000" "main>one_shots>resume>step 1000" \
        "abandoned 500" "abandoned>yield 500" "leaver 500" \
        "main>hops 1" "main>hops>resume 1" "main>hops>hop 500" "main>hops>hop>step 500" \
        "hopper 1" "hopper>hop 501" "hopper>hop>step 500" \
        "main>repeat 1" "main>repeat>step 500" "main>repeat>go_back 499"
    assert_between "tracks for 1,005 fibers" 4 12 "$(fiber_tracks run.fxt)"
}
across_matrix check stacks/fibers.c

check_contexts() {
    local often="main>resume_often"
    assert_succeeds run.fxt ./contexts
    assert_paths run.fxt "main 1" "$often 1" "$often>step 101" "$often>again 100" \
        "bouncer 1" "bouncer>go_home 51" "bouncer>go_home>step 51" \
        "main>pass_arguments 1" "main>pass_arguments>step 1" "add 1" \
        "main>jump_from_fiber 1" "main>jump_from_fiber>step 1" "jumper 1"
}
across_matrix check_contexts stacks/contexts.c
end_if_emulated "other buffering modes, and Boost.Context"

# If a fiber moves to another thread, the manager reads the old thread's events first. That must hold
# when the buffers roll often, and when both are read only at the end.
LAUNCHER=preload
FXTPROF_BUFFER=32KiB check
FXTPROF_MODE=oneshot check
FXTPROF_BUDGET=all check

# A ring has lost the suspensions that its first resumptions refer to.
FXTPROF_MODE=circular FXTPROF_BUFFER=32KiB assert_unharmed run.fxt ./fibers
assert_equal "crossed paths in a ring" "" \
    "$(profile_paths run.fxt | matching -E '>(migrant|hopper)|resume>yield|yield>resume')"

# The paths through the program's own functions, without the templates between them.
own_paths() {
    fxtprof tree "$1" --format csv | python3 -c '
import collections, csv, re, sys
paths, counts = {-1: ()}, collections.Counter()
for name, depth, calls, *_ in list(csv.reader(sys.stdin))[1:]:
    own = re.match(r"(main|body|yield|resume|step)\b", name)
    paths[int(depth)] = path = paths[int(depth) - 1] + (own.groups() if own else ())
    if own:
        counts[">".join(path)] += int(calls)
print(", ".join(f"{path} {calls}" for path, calls in sorted(counts.items())))'
}

check_boost() {
    assert_succeeds run.fxt ./boost_fibers
    assert_equal "paths with Boost.Context" "body 200, body>step 200, body>yield 400, \
body>yield>step 300, main 1, main>resume 300, main>resume>step 300, resume 200, resume>step 200" \
        "$(own_paths run.fxt)"
    assert_between "tracks for 200 fibers" 1 12 "$(fiber_tracks run.fxt)"
    if is_last_cell; then assert_opens run.fxt; fi
}
need python3
echo '#include <boost/context/fiber_fcontext.hpp>' | g++ -E -x c++ - >/dev/null ||
    skip package "Boost.Context is not installed"
across_matrix check_boost stacks/boost_fibers.cpp -lboost_context
