#!/bin/bash
# Patching hooks out is safe: across dlclose and fork, among threads, under open calls, and where the
# code may not be changed or is not as in its file. An argument is a seed.
# shellcheck source=tests/matrix.sh
source "$(dirname "$0")/../../matrix.sh"

SEED=${1:-1}
SITES=0
if can_patch "that hooks leave the code"; then SITES=2; fi

# With a small buffer the program cannot run far ahead of the manager, and with this threshold the
# number of calls alone decides, however busy the machine is.
by_muting() {
    FXTPROF_MUTE=auto FXTPROF_MUTE_CALLS=10000 FXTPROF_MUTE_BELOW=1s FXTPROF_BUFFER=64KiB "$@"
}

by_exclusion() {
    FXTPROF_EXCLUDE='hot*' "$@"
}

# run CASE: sets $OUTPUT.
run() {
    local status=0
    echo "== $1 (${COMPILER:-gcc} ${OPTIMIZE:--O2}, ${FXTPROF_MUTE:+muted}${FXTPROF_EXCLUDE:+excluded})" >&2
    OUTPUT=$(launch run.fxt ./patching "$1" "$SITES" "$SEED" 2>messages) || status=$?
    assert_equal "exit status of $1 ($OUTPUT $(<messages))" 0 "$status"
    fxtprof check run.fxt >check.out 2>&1 || fail "$1: $(<check.out)"
}

# assert_shown "PATH COUNT"...: the call paths, but for the partial counts of muted functions.
assert_shown() {
    local partial='^$'
    [[ -z ${FXTPROF_MUTE:-} ]] || partial='>hot[^>]*$'
    assert_equal "call paths" "$(printf '%s\n' "$@" | LC_ALL=C sort)" \
        "$(profile_paths run.fxt | grep -v "$partial")"
}

# column_of FUNCTION COLUMN
column_of() {
    fxtprof report run.fxt --format csv | awk -F, -v name="$1" -v key="$2" '
        NR == 1 { for (i = 1; i <= NF; i++) column[$i] = i }
        $1 == name { print $column[key] }'
}

check_plugins() {
    run plugins
    # qemu does not give an address out twice.
    if runs_natively "a library at the address of the one before"; then
        assert_equal "loads at the address of the one before" 4 "$OUTPUT"
    fi
    assert_shown "main 1" "main>new_function 2000"
    assert_equal "the newcomer is muted" false "$(column_of new_function muted)"
}

check_forks() {
    run forks
    assert_shown "main 1" "main>counted 3000"
}

check_forks_meanwhile() {
    run forks-meanwhile
    assert_shown "main 1" "main>counted $((OUTPUT * 1000))"
}

check_threads() {
    run threads
    assert_shown "main 1" "counted 256"
}

check_in_flight() {
    run in-flight
    assert_shown "main"{"",">goes_on"{"",">hot_in_flight>cause_muting"}}" 1" "main>goes_on>counted 1000" \
        "bystander 2" "bystander>"{goes_on,returns}{"",">hot_in_flight>await_muting"}" 1" \
        "bystander>goes_on>counted 1000" "bystander>counted 2000"
    assert_equal "the open function is muted" true "$(column_of hot_in_flight muted)"
    # The time after the open call has returned is its caller's.
    assert_measured "self time of two callers that go on" 39000000 60000000000 "$(column_of goes_on self_ns)"
    assert_measured "self time of one that returns" 19500000 60000000000 "$(column_of returns self_ns)"
}

# check_refusal CASE
check_refusal() {
    run "$1"
    assert_shown "main 1" "main>counted 1000"
    assert_measured "calls that were timed" 0 90000 "$(calls_of run.fxt hot)"
    ((SITES == 0)) || assert_match "the report" "code may not be changed" "$(fxtprof report run.fxt)"
}

# check_own_changes CASE
check_own_changes() {
    run "$1"
    assert_shown "main 1" "main>counted 1000"
}

check() {
    local name way
    instrumented patching "$PROGRAMS/filters/patching.c" -ldl "$@"
    for name in hot new; do
        instrumented $name.so "$PROGRAMS/filters/patching_plugin.c" -shared -fPIC -DNAME=${name}_function "$@"
    done
    for way in by_exclusion by_muting; do
        $way check_plugins
        $way check_forks
    done
    by_exclusion check_threads
    by_muting check_in_flight
}
each_build check
if can_patch "calls through the GOT"; then check -fno-plt; fi

by_exclusion check_forks_meanwhile
by_exclusion check_own_changes writable
if runs_on_x86_64 "calls that a debugger has altered"; then by_exclusion check_own_changes altered; fi
for protection in mdwe sealed; do
    # The program runs untraced first, so that no fault of fxtprof's can be taken for an old kernel.
    status=0
    ./patching $protection 0 "$SEED" || status=$?
    if ((status == 77)); then
        skip_part kernel "code that may not be changed ($protection): the system call is refused"
        continue
    fi
    assert_equal "exit status of $protection, untraced" 0 "$status"
    by_exclusion check_refusal $protection
    by_muting check_refusal $protection
done
