# shellcheck shell=bash
# Runs a program in every way that it must work: built by gcc and clang at -O0 and -O2, and traced
# under a plain LD_PRELOAD and under `fxtprof record`. Read this in place of lib.sh.
#
#     check() {
#         assert_unharmed run.fxt ./depth 1000
#         assert_paths run.fxt "main 1" "main>descend 1"
#     }
#     across_matrix check stacks/depth.c
#
# To try a part of the matrix:
#     COMPILERS=clang LEVELS=-O2 LAUNCHERS=preload bash tests/system/AREA/NAME.sh

# shellcheck source=tests/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

if [[ -z ${COMPILERS:-} ]] && ! command -v clang >/dev/null; then
    skip_part package "clang is not installed"
    COMPILERS=gcc
fi
read -ra COMPILERS <<<"${COMPILERS:-gcc clang}"
read -ra LEVELS <<<"${LEVELS:--O0 -O2}"
read -ra LAUNCHERS <<<"${LAUNCHERS:-preload record}"

# each_build COMMAND...: runs it with each $COMPILER and $OPTIMIZE, which `instrumented` obeys.
each_build() {
    local COMPILER OPTIMIZE
    need "${COMPILERS[@]}"
    for COMPILER in "${COMPILERS[@]}"; do
        for OPTIMIZE in "${LEVELS[@]}"; do "$@"; done
    done
}

# each_launcher COMMAND...: runs it with each $LAUNCHER, which `launch` obeys.
each_launcher() {
    local LAUNCHER
    for LAUNCHER in "${LAUNCHERS[@]}"; do
        echo "== $* (${COMPILER:-gcc} ${OPTIMIZE:--O2}, $LAUNCHER)" >&2
        "$@"
    done
}

build_and_check() {
    instrumented "$(basename "${2%.*}")" "$PROGRAMS/$2" "${@:3}"
    each_launcher "$1"
}

# across_matrix CHECK SOURCE [FLAG...]: builds tests/programs/AREA/NAME.c or NAME.cpp as ./NAME in
# each way, and calls CHECK once for each launcher.
across_matrix() {
    each_build build_and_check "$@"
}

# True in one cell of the matrix, for the checks that are too slow for all: Perfetto's, above all.
is_last_cell() {
    [[ ${COMPILER:-${COMPILERS[-1]}} == "${COMPILERS[-1]}" &&
        ${OPTIMIZE:-${LEVELS[-1]}} == "${LEVELS[-1]}" &&
        ${LAUNCHER:-${LAUNCHERS[-1]}} == "${LAUNCHERS[-1]}" ]]
}

# launch TRACE COMMAND...: traces the command, for at most a minute, and passes on its status.
launch() {
    rm -f "$1"
    if [[ ${LAUNCHER:-preload} == record ]]; then
        timeout -k 5 60 fxtprof record -o "$1" -- "${@:2}"
    else
        timeout -k 5 60 env FXTPROF_OUTPUT="$1" LD_PRELOAD="$LIBRARY" "${@:2}"
    fi
}

# assert_unharmed TRACE COMMAND...: it prints and exits the same traced as untraced, and leaves a
# trace. Its output and status are then in $OUTPUT and $STATUS, and fxtprof's lines in $MESSAGES.
assert_unharmed() {
    local plain_output plain_status=0
    plain_output=$(timeout -k 5 60 "${@:2}" 2>plain.err) || plain_status=$?
    STATUS=0
    OUTPUT=$(launch "$@" 2>traced.err) || STATUS=$?
    MESSAGES=$(matching '^fxtprof: ' traced.err)
    assert_equal "exit status of ${*:2} ($(<traced.err))" "$plain_status" "$STATUS"
    assert_equal "output of ${*:2}" "$plain_output" "$OUTPUT"
    assert_equal "standard error of ${*:2}" "$(<plain.err)" "$(matching -v '^fxtprof: ' traced.err)"
    wait_until test -s "$1" # after a crash, it follows a moment later
}

# assert_succeeds TRACE COMMAND...: is unharmed, exits with 0, and the trace has lost nothing.
assert_succeeds() {
    assert_unharmed "$@"
    assert_equal "exit status of ${*:2} ($OUTPUT $(<plain.err))" 0 "$STATUS"
    fxtprof check "$1" >check.out 2>&1 || fail "fxtprof check $1: $(<check.out) $MESSAGES"
}

# C++ names end in their parameters, which the expected paths leave out.
without_parameters() {
    sed -E 's/\([^()]*\)//g' | LC_ALL=C sort
}

# assert_paths TRACE "PATH COUNT"...: the profile has exactly these call paths. In the last cell of
# the matrix, Perfetto must also load the trace cleanly and nest the timeline in the same way.
assert_paths() {
    local expected
    expected=$(printf '%s\n' "${@:2}" | LC_ALL=C sort)
    assert_equal "call paths in $1" "$expected" "$(profile_paths "$1" | without_parameters)"
    is_last_cell || return 0
    need_perfetto
    assert_equal "nesting of $1 in Perfetto" "$expected" "$(timeline_paths "$1" | without_parameters)"
}
