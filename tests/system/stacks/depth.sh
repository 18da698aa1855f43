#!/bin/bash
# Recursion 100,000 deep is counted exactly, and shown as far as Perfetto can nest it.
# shellcheck source=tests/matrix.sh
source "$(dirname "$0")/../../matrix.sh"

check() {
    assert_succeeds run.fxt ./depth
    assert_equal "calls" 200000 "$(calls_of run.fxt descend)"
    assert_equal "outer paths" "$(printf '%s\n' "dive 1" "dive>after 2" "dive>descend 2" "main 1")" \
        "$(profile_paths run.fxt | grep -E '^(dive|main)(>[a-z]+)? ')"
    is_last_cell || return 0
    need_perfetto
    assert_equal "name, count and depth in Perfetto" $'after\t2\t1\ndescend\t478\t239' \
        "$(sql run.fxt "select name, count(*), max(depth) from slice
            where name in ('after', 'descend') group by name order by name")"
    assert_equal "notes on the timeline" 1 "$(sql run.fxt "select count(*) from slice
        where name glob '*timeline stops at a depth of 240*'")"
}
across_matrix check stacks/depth.c
