# shellcheck shell=bash
# For tests of reports. Read this in place of tests/lib.sh.
# shellcheck source=tests/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../lib.sh"

# assert_agrees_with_perfetto TRACE [CONDITION]: each function's calls, total, self, shortest and
# longest time are what Perfetto's SQL gives for the slices that meet the condition.
assert_agrees_with_perfetto() {
    local expected
    expected=$(sql "$1" "
        create perfetto table call as select * from slice where ${2:-true};
        create perfetto table inner_time as
            select parent_id as id, sum(dur) as dur from call where parent_id is not null group by 1;
        select name, count(*),
            sum(iif(exists(select 1 from ancestor_slice(call.id) a where a.name = call.name), 0, call.dur)),
            sum(call.dur - ifnull(inner_time.dur, 0)), min(call.dur), max(call.dur)
        from call left join inner_time using (id) group by name" | tr '\t' , | sort)
    [[ -n $expected ]] || fail "Perfetto finds no calls in $1"
    assert_equal "$1 against Perfetto" "$expected" \
        "$(fxtprof report "$1" --format csv | tail -n +2 | cut -d, -f1-6 | sort)"
}
