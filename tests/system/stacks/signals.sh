#!/bin/bash
# Handlers that interrupt the hooks lose no call and tear no event.
# shellcheck source=tests/matrix.sh
source "$(dirname "$0")/../../matrix.sh"

# A signal may interrupt any function, so the handler's paths are cut to start at the handler.
paths_from() {
    profile_paths "$1" | sed -E "s/^main>(busy>)?(work>|victim>)?($2)/\3/" |
        awk '{ calls[$1] += $2 } END { for (path in calls) print path, calls[path] }' | LC_ALL=C sort
}

check_timer() {
    local works handled ticks paths
    assert_succeeds run.fxt ./signals "$1"
    read -r works handled ticks <counts
    paths=$(paths_from run.fxt handler)
    # A jump may come between the hook of a call and its first statement.
    if [[ $1 == escape ]]; then
        assert_between "calls of work" "$works" $((works + handled)) "$(calls_of run.fxt work)"
        works=$(calls_of run.fxt work)
    fi
    assert_equal "paths ($1)" "$(printf '%s\n' "handler $handled" "handler>tick $ticks" "main 1" \
        "main>after 1" "main>busy 1" "main>busy>work $works")" "$paths"
}

check_timers() {
    export FXTPROF_BUDGET=20k
    check_timer plain
    check_timer altstack
    check_timer escape
    FXTPROF_BUFFER=32KiB check_timer flood
    if is_last_cell; then
        need_perfetto
        assert_opens run.fxt
    fi
}
across_matrix check_timers stacks/signals.c

check_steps() {
    FXTPROF_BUFFER=32KiB assert_succeeds run.fxt ./stepping
    assert_between "calls that were interrupted" 300 360 "$(calls_of run.fxt victim)"
    assert_equal paths "$(printf '%s\n' "flood 120" "flood>leaf 360000" "jump_within 120" \
        "jump_within>flood 120" "jump_within>flood>leaf 360000" "jump_within>skipped 120" \
        "main 1" "main>after 360")" \
        "$(paths_from run.fxt 'flood|jump_within' | grep -v '^main>victim [0-9]*$')"
}
LAUNCHERS=(preload) LEVELS=(-O2)
if runs_on_x86_64 "a signal at each instruction of the hooks"; then across_matrix check_steps stacks/stepping.c; fi
