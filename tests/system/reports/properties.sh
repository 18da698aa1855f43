#!/bin/bash
# What must hold for any program, tried on random ones. SEEDS='1 2 3' chooses them.
# shellcheck source=tests/system/reports/lib.sh
source "$(dirname "$0")/lib.sh"
need perl jq
need_perfetto
export FXTPROF_QUIET=1 LC_ALL=C
STEPS=4000

instrumented random_calls "$PROGRAMS/reports/random_calls.c"

# assert_consistent TRACE: no row of any report contradicts itself.
assert_consistent() {
    local view
    assert_equal "rows of $1 that contradict themselves" "" "$({
        for view in function thread process module file lock lock-stack heap heap-stack; do
            fxtprof report "$1" --by $view --format json
        done
        fxtprof tree "$1" --format json
    } | jq -c 'def rising: map(values) | . == sort;
        .rows[] | select([
            ([.min_ns, .mean_ns, .max_ns] | rising),
            ([.min_ns, .p50_ns, .p99_ns, .max_ns] | rising),
            ([.corrected_self_ns, .self_ns, .total_ns] | rising),
            ([.corrected_total_ns, .total_ns] | rising),
            ([.max_ns, .total_ns // .wait_ns] | rising),
            (.waits == null or .wait_ns <= .waits * .max_ns),
            ([.leaked_bytes, .bytes] | rising),
            ([.short_lived, .allocations] | rising)] | all | not)')"
}

# Each path of a thinned timeline is one of the whole run, and no more frequent.
assert_part_of_profile() {
    assert_equal "paths that the timeline of $1 invents" "" \
        "$(awk 'NR == FNR { calls[$1] = $2; next } !($1 in calls) || $2 > calls[$1]' \
            <(profile_paths "$1") <(profile_paths "$(without_profile "$1")"))"
}

for seed in ${SEEDS:-1 2 3}; do
    echo "== seed $seed" >&2
    FXTPROF_BUDGET=all traced all.fxt ./random_calls "$seed" $STEPS >counted
    assert_equal "the program's own counts" "$(<counted)"$'\nmain,1' "$(columns 1,2 report all.fxt | sort)"
    assert_agrees_with_events all.fxt
    assert_agrees_with_perfetto all.fxt "category = 'function'"
    assert_consistent all.fxt

    fxtprof cut all.fxt --budget 1000 -o cut.fxt 2>/dev/null
    assert_part_of_profile cut.fxt
    FXTPROF_BUDGET=1000 traced few.fxt ./random_calls "$seed" $STEPS >/dev/null
    assert_equal "paths under a budget" "$(profile_paths all.fxt)" "$(profile_paths few.fxt)"
    assert_part_of_profile few.fxt
    assert_equal "the calls that it says it has kept" \
        "$(fxtprof report "$(without_profile few.fxt)" --format json | jq .run.calls)" \
        "$(fxtprof report few.fxt --format json | jq .run.calls_in_timeline)"
    assert_consistent few.fxt

    FXTPROF_MODE=circular FXTPROF_BUFFER=64KiB FXTPROF_BUDGET=all \
        traced ring.fxt ./random_calls "$seed" $((3 * STEPS)) >/dev/null
    assert_agrees_with_events ring.fxt
    assert_consistent ring.fxt
done
assert_agrees_with_perfetto ring.fxt "category = 'function'"
