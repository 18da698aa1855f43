# shellcheck shell=bash
# For tests of reports. Read this in place of tests/lib.sh.
# shellcheck source=tests/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../lib.sh"

# columns FIELDS ARGUMENT...: those fields of the command's CSV rows.
columns() {
    fxtprof "${@:2}" --format csv | tail -n +2 | cut -d, -f"$1"
}

# sampled TRACE [SOURCE [VARIANT]]: makes a trace of the samples on standard input. See
# tests/tools/example_trace.c.
sampled() {
    "$BUILD_DIR/tests/tools/example_trace" samples "${2:-/src/app.c}" "${@:3}" >"$1"
}

# example_samples: 100 samples in two processes, with recursion, hooks and the kernel.
example_samples() {
    cat <<'END'
10 100 100 40 main:3;parse:11;peek:21
20 100 100 20 main:3;parse:12;parse:12;parse:13
30 100 101 10 main:4;render:31;peek:22
40 100 101 15 main:4;render:32;[kernel]
50 200 200 9 main:4;render:32;[fxtprof]
60 200 200 6 main:3;parse:13
END
}

# without_profile TRACE: prints the name of a copy that the commands must count from its events.
without_profile() {
    perl -0777 -pe 's/fxtprof\.profile/another.profile/g' "$1" >"events-$1"
    echo "events-$1"
}

# assert_agrees_with_events TRACE: its timeline gives the same figures as its stored profile.
assert_agrees_with_events() {
    local events
    events=$(without_profile "$1")
    assert_match "from events" 'counted from the timeline' "$(fxtprof report "$events")"
    assert_equal "functions of $1 from events" "$(columns 1-9,13 report "$1" | sort)" \
        "$(columns 1-9,13 report "$events" | sort)"
    assert_equal "paths of $1 from events" "$(columns 1-5 tree "$1" | sort)" \
        "$(columns 1-5 tree "$events" | sort)"
    assert_equal "threads of $1 from events" "$(columns 2,3,6,7 report "$1" --by thread | sed '/^0,0,/d' | sort)" \
        "$(columns 2,3,6,7 report "$events" --by thread | sed '/^0,0,/d' | sort)"
}

# assert_agrees_with_perfetto TRACE [CONDITION]: each function's calls, and its total, self, shortest,
# longest and mean time, are what Perfetto's SQL gives for the slices that meet the condition.
assert_agrees_with_perfetto() {
    local expected
    expected=$(sql "$1" "
        create perfetto table call as
            select *, iif(extract_arg(arg_set_id, 'inherited') is null, dur, null) as whole_dur
            from slice where ${2:-true};
        create perfetto table inner_time as
            select parent_id as id, sum(dur) as dur from call where parent_id is not null group by 1;
        select name, count(whole_dur),
            sum(iif(exists(select 1 from ancestor_slice(call.id) a where a.name = call.name), 0, call.dur)),
            sum(call.dur - ifnull(inner_time.dur, 0)), ifnull(min(whole_dur), 0),
            ifnull(max(whole_dur), 0), ifnull(sum(whole_dur) / count(whole_dur), 0)
        from call left join inner_time using (id) group by name" | tr '\t' , | sort)
    [[ -n $expected ]] || fail "Perfetto finds no calls in $1"
    assert_equal "$1 against Perfetto" "$expected" "$(columns 1-7 report "$1" | sort)"
}
