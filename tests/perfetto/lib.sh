# shellcheck shell=bash
# For tests that compare all that Perfetto sees in several traces. Read it after lib.sh.

# views TRACE...: writes TRACE.rows for each, with these sorted lines. Asynchronous spans are on
# thread 0.
#
#     slice TID NAME TIME DURATION DEPTH
#     arrow, and then TID NAME TIME DURATION of the slice at each end
#     counter PID TIME VALUE
#     state TID STATE TIME DURATION
#     problem ...
views() {
    local trace TAB=$'\t'
    "$SOURCE_DIR/tests/perfetto/query" --each "with described as materialized (
            select s.id, depth, printf('%d$TAB%s$TAB%d$TAB%d', tid, s.name, ts, dur) as text
            from slice s left join thread_track t on track_id = t.id left join thread using (utid))
        select printf('slice$TAB%s$TAB%d', text, depth) from described
        union all select printf('arrow$TAB%s$TAB%s', a.text, b.text)
            from flow join described a on a.id = slice_out join described b on b.id = slice_in
        union all select printf('counter$TAB%d$TAB%d$TAB%s', pid, ts, value)
            from counter join process_counter_track t on track_id = t.id join process using (upid)
        union all select printf('state$TAB%d$TAB%s$TAB%d$TAB%d', tid, state, ts, dur)
            from thread_state join thread using (utid) where tid != 0" "$@"
    for trace; do LC_ALL=C sort -o "$trace.rows" "$trace.rows"; done
}

# assert_invents_nothing WHOLE PART [FROM TO]: for two traces that views has seen.
assert_invents_nothing() {
    assert_equal "what is in $2 but not in $1" "" "$("$SOURCE_DIR/tests/tools/invented.py" "$1.rows" "$2.rows" "${@:3}")"
}

# rows_of KIND TRACE
rows_of() {
    matching "^$1" "$2.rows"
}

# record_arrows TRACE: records a program that makes every kind of arrow.
record_arrows() {
    instrumented arrows "$PROGRAMS/files/arrows.c" -I"$SOURCE_DIR/libprofile"
    traced "$1" ./arrows
}

# random_trace TRACE SEED: a trace with every kind of event, many ties and some faults.
random_trace() {
    "$SOURCE_DIR/tests/tools/random_trace.py" "$2" | "$BUILD_DIR/tests/tools/make_trace" >"$1"
}
