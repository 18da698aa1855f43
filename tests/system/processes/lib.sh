# shellcheck shell=bash
# What the tests of the process model share. Read this in place of matrix.sh.

# shellcheck source=tests/matrix.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../matrix.sh"
need pgrep

# assert_profile TRACE "PATH COUNT"...: assert_paths, without the cost of asking Perfetto.
assert_profile() {
    assert_equal "call paths in $1" "$(printf '%s\n' "${@:2}" | LC_ALL=C sort)" \
        "$(profile_paths "$1" | without_parameters)"
}

# assert_loss TRACE REGEX: both the exit message in traced.err and `fxtprof check` report the loss.
assert_loss() {
    local findings
    wait_until test -s traced.err
    cat traced.err >&2
    wait_until grep -Eq "$2" traced.err
    findings=$(assert_status 1 fxtprof check "$1" 2>&1)
    assert_match "findings in $1" "$2" "$findings"
}

# For a query that needs each slice with its process.
# shellcheck disable=SC2034 # for the tests
WITH_THREAD_SLICE="with thread_slice as (select slice.*, upid, process.name as process_name
    from slice join thread_track on track_id = thread_track.id
    join thread using (utid) join process using (upid))"

# has_calls TRACE FUNCTION COUNT, for wait_until.
has_calls() {
    [[ -s $1 && $(calls_of "$1" "$2") == "$3" ]]
}

# manager_of PID: the manager of the private session whose root that is.
manager_of() {
    pgrep -f "fxtprof-manager --root $1( |\$)"
}

is_gone() {
    [[ ! -e /proc/$1 || $(cut -d ' ' -f 3 "/proc/$1/stat" 2>/dev/null) == Z ]]
}

# start_waiting TRACE CALLS [STATUS]: starts ./waiting, and sets $PROGRAM, $LINK and $MANAGER. Its output goes
# to waiting.out and traced.err, and it goes on once finish_waiting is called.
# shellcheck disable=SC2034 # the variables are for the caller
start_waiting() {
    rm -f input waiting.out
    mkfifo input
    assert_status "${3:-0}" launch "$1" ./waiting "$2" tell <input >waiting.out 2>traced.err &
    WAITING_JOB=$!
    exec {WAITING_INPUT}>input
    wait_until test -s waiting.out
    read -r PROGRAM LINK <waiting.out
    MANAGER=$(manager_of "$PROGRAM")
}

finish_waiting() {
    exec {WAITING_INPUT}>&-
    wait "$WAITING_JOB"
}

# under_filter MODE "CALL..." COMMAND...: see under_filter.c. Calls that this architecture lacks are
# left out.
under_filter() {
    local numbers call_names
    [[ -x filtering ]] || gcc -O1 -D_GNU_SOURCE -o filtering "$PROGRAMS/processes/under_filter.c"
    read -ra call_names <<<"${2//$'\n'/ }"
    numbers=$(printf 'SYS_%s\n' "${call_names[@]}" | gcc -E -P -include sys/syscall.h - | grep -E '^[0-9]+$' | paste -sd,)
    ./filtering "$1" "$numbers" "${@:3}"
}

# limited OPTION VALUE COMMAND...: runs it under that ulimit.
limited() {
    (ulimit "$1" "$2" && "${@:3}")
}
