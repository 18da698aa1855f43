#!/bin/bash
# Each setting of release 0.1 still has its effect: as a variable, as a flag of `record` and of
# `session init`, and as a field of the request `initialize`.
# shellcheck source=tests/system/compatibility/lib.sh
source "$(dirname "$0")/lib.sh"
need python3 strip readelf

instrumented subject "$PROGRAMS/compatibility/subject.c"
instrumented stripped "$PROGRAMS/compatibility/subject.c" -Wl,--build-id
serve_stripped stripped
printf 'inner\n' >list

# run "PROGRAM ARGUMENT..." SETTING[=VALUE]...: records it into run.fxt, giving the settings in the
# $WAY. A setting with no value is a switch.
run() {
    local setting name value program variables=() flags=() fields=()
    read -ra program <<<"./$1"
    for setting in OUTPUT=run.fxt "${@:2}"; do
        IFS='=' read -r name value <<<"$setting"
        variables+=("FXTPROF_$name=${value:-on}")
        name=${name,,}
        fields+=("$name=${value:-on}")
        flags+=("--${name//_/-}" ${value:+"$value"})
    done
    rm -f ./*.fxt
    case $WAY in
    variable) env "${variables[@]}" LD_PRELOAD="$LIBRARY" "${program[@]}" ;;
    record) fxtprof record "${flags[@]}" -- "${program[@]}" ;;
    init) fxtprof session init "$NAME" "${flags[@]}" ;;
    request)
        fxtprof session listen "$NAME"
        python3 "$SOURCE_DIR/tests/tools/control_client.py" "$NAME" \
            <<<"initialize detach=on ${fields[*]//%/%25}" >answer
        ;;
    esac >stamps 2>messages
    [[ $WAY == init || $WAY == request ]] || return 0
    fxtprof session start "$NAME"
    FXTPROF_SESSION=$NAME LD_PRELOAD=$LIBRARY "${program[@]}" >stamps
    fxtprof session terminate "$NAME" 2>messages
}

# expect FILTER EXPECTED SETTING...: after 2000 calls of leaf, jq finds that in the report.
expect() {
    run "${PROGRAM:-subject 2000}" "${@:3}"
    assert_equal "$WAY: $1 with ${*:3}" "$2" "$(from_report run.fxt "$1")"
}

FUNCTIONS='[.rows[].function] | sort | join(" ")'
LEAF='.rows[] | select(.function == "leaf")'
LOSES='[.run.notes[] | tostring | select(test("dropped"))] | length > 0'

check_filters() {
    expect "$FUNCTIONS" "inner leaf main outer"
    expect "$FUNCTIONS" "inner leaf" 'ONLY=inn*'
    expect "$FUNCTIONS" "main outer" 'EXCLUDE=inner,l?af'
    expect "$FUNCTIONS" "leaf main outer" "EXCLUDE=@$PWD/list"
    expect "$FUNCTIONS" "" 'EXCLUDE=file:*/subject.c'
    expect "$FUNCTIONS" "" EXCLUDE=module:subject
    expect "$FUNCTIONS" "main outer" DEPTH=2
    expect '.run.calls == 2003 and .run.calls_in_timeline < 10' true MIN_DURATION=100s
    expect '[.run.calls, .run.peak_heap_bytes > 0] | @text' '[0,true]' CATEGORIES=heap
    expect '[.run.calls, .run.peak_heap_bytes] | @text' '[2003,0]' CATEGORIES=-heap
    expect .run.heap_sample_bytes 16 HEAP_SAMPLE=16
}

check_buffers() {
    expect '.run.calls_in_timeline <= 100 and .run.calls == 2003' true BUDGET=100
    expect .run.calls_in_timeline 2003 BUDGET=all
    expect "$LEAF.calls" 2000 MODE=streaming BUFFER=32KiB OVERFLOW=wait
    expect "$LEAF.calls" 2000 MODE=circular BUFFER=1MiB
    expect "($LEAF.calls <= 1024) and ($LOSES | not)" true MODE=circular BUFFER=32KiB
    expect "$LOSES" true MODE=oneshot BUFFER=32KiB
    # The manager would have to answer within microseconds, a thousand times in a row.
    PROGRAM="subject 500000" expect "$LOSES" true BUFFER=32KiB OVERFLOW=drop
}

check_muting() {
    # The small buffer keeps the program from finishing before the manager has seen its calls.
    local PROGRAM="subject 20000" muted="$LEAF.muted"
    expect "$muted" true BUFFER=32KiB MUTE=auto MUTE_BELOW=1s
    expect "$muted" false BUFFER=32KiB MUTE=off MUTE_BELOW=1s
    expect "$muted" false BUFFER=32KiB MUTE=auto MUTE_BELOW=1ns
    expect "$muted" false BUFFER=32KiB MUTE=auto MUTE_BELOW=1s MUTE_CALLS=1M
}

# assert_snapshots FILES SETTING...: three slow calls leave those files.
assert_snapshots() {
    run "subject 1 3" MODE=circular 'TRIGGER=slow>10ms' "${@:2}"
    assert_equal "$WAY: files with ${*:2}" "$1" "$(echo ./*.fxt)"
}

check_others() {
    local clock start before after
    run "subject 1" 'OUTPUT=%h.%%.fxt'
    assert_equal "$WAY: OUTPUT" 1 "$(calls_of "$(uname -n).%.fxt" leaf)"
    assert_snapshots "./run.1.fxt ./run.fxt" SNAPSHOT_INTERVAL=1h
    assert_snapshots "./run.1.fxt ./run.2.fxt ./run.fxt" SNAPSHOT_INTERVAL=0 MAX_SNAPSHOTS=2

    # A trace does not say which clock it was stamped by; each must give the monotonic time.
    for clock in auto cycles monotonic; do
        run "subject 1" CLOCK=$clock
        assert_no_match "$WAY: CLOCK=$clock" 'not valid|not a setting' "$(<messages)"
        { read -r before; read -r after; } <stamps
        start=$(fxtprof dump run.fxt | sed -n 's/.*complete time=\([0-9]*\) .*name="leaf".*/\1/p')
        assert_between "$WAY: CLOCK=$clock" $((before - 200000)) $((after + 200000)) "$start"
    done

    local PROGRAM="stripped 1" is_named='any(.rows[]; .function == "leaf")'
    expect "$is_named" false
    expect "$is_named" true "DEBUG_DIRS=$PWD/missing:$PWD/symbols"
    expect "$is_named" true DEBUGINFOD
}

# These concern a program that is started, so a session only has to accept them.
check_launch() {
    if [[ $WAY == init || $WAY == request ]]; then
        expect .run.calls 2003 QUIET START=now SESSION="$NAME"
        return
    fi
    expect .run.calls 2003 START=now
    assert_match "$WAY: the exit message" run.fxt "$(<messages)"
    expect .run.calls 0 START=paused QUIET
    assert_equal "$WAY: the exit message with QUIET" "" "$(<messages)"

    OMPI_COMM_WORLD_RANK=7 run "subject 1" OUTPUT=%n-%r-%p.fxt
    assert_match "$WAY: OUTPUT" '^./subject-7-[0-9]+\.fxt$' "$(echo ./*.fxt)"

    fxtprof session init "$NAME" --output joined.fxt
    fxtprof session start "$NAME"
    run "subject 5" SESSION="$NAME"
    fxtprof session terminate "$NAME"
    assert_equal "$WAY: SESSION" 5 "$(calls_of joined.fxt leaf)"
}

for WAY in variable record init request; do
    check_filters
    check_buffers
    check_muting
    check_others
    in_both_spellings check_launch
done
assert_all_used '^(record|session-init) ' '--(help|json|attach|provider|start-timeout|defer-transfer|format-version)'

# shellcheck disable=SC2016 # for the inner shell
assert_status 143 fxtprof record --output run.fxt -- sh -c 'kill $$'
assert_status 7 fxtprof record --output run.fxt -- sh -c 'exit 7'
assert_status 127 fxtprof record -- ./missing
assert_status 126 fxtprof record -- ./list
assert_status 1 fxtprof record --output missing/run.fxt -- true
assert_status 2 fxtprof record --mode sideways -- true
FXTPROF_MODE=sideways assert_status 2 fxtprof record -- true
FXTPROF_MODE=sideways traced run.fxt ./subject 1
