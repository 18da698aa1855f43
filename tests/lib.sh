# shellcheck shell=bash
# What every whole-program test starts with: a scratch folder to work in, the programs under test
# and the assertions. To run one test alone: BUILD_DIR=build bash tests/system/AREA/NAME.sh
set -euo pipefail

SOURCE_DIR=$(realpath "${SOURCE_DIR:-$(dirname "${BASH_SOURCE[0]}")/..}")
BUILD_DIR=$(realpath "${BUILD_DIR:-$SOURCE_DIR/build}")
export LIBRARY=$BUILD_DIR/libfxtprof.so
export PROGRAMS=$SOURCE_DIR/tests/programs
export WORKLOADS=$SOURCE_DIR/bench/workloads
export PATH=$BUILD_DIR:$PATH
unset "${!FXTPROF_@}"

SCRATCH=$(mktemp -d)
clean_up() {
    local job
    for job in $(jobs -p); do kill -9 "$job" 2>/dev/null || true; done
    if [[ -n ${KEEP_SCRATCH:-} ]]; then echo "kept $SCRATCH"; else rm -rf "$SCRATCH"; fi
}
trap clean_up EXIT
cd "$SCRATCH"

fail() {
    echo "FAIL: $*" >&2
    exit 1
}

# CI installs everything, so there a skip is a failure.
skip() {
    [[ -z ${CI:-} ]] || fail "would skip: $*"
    echo "SKIP: $*" >&2
    exit 77
}

need() {
    local tool
    for tool; do command -v "$tool" >/dev/null || skip "$tool is not installed"; done
}

need_perfetto() {
    need node
    "$SOURCE_DIR/tests/perfetto/install" >/dev/null || skip "Perfetto could not be installed"
}

is_emulated() {
    [[ -n ${EMULATED:-} ]]
}

# What follows needs this machine's own compilers and programs, so it is left out under an emulator.
end_if_emulated() {
    if is_emulated; then exit 0; fi
}

# Of the programs under test.
is_x86_64() {
    ! is_emulated && [[ $(uname -m) == x86_64 ]]
}

# Whether this build patches hooks out, rather than only returning from them quickly.
can_patch() {
    is_x86_64 && grep -q '^#define HAVE_ZYDIS' "$BUILD_DIR/config.h"
}

need_samples() {
    [[ -d ${TRACE_SAMPLES:-} ]] || skip "TRACE_SAMPLES does not name the folder of sample traces"
}

# assert_equal WHAT EXPECTED ACTUAL
assert_equal() {
    [[ $2 == "$3" ]] && return
    diff -u --label expected --label actual <(echo "$2") <(echo "$3") | head -n 60 >&2 || true
    fail "$1"
}

# assert_match WHAT REGEX TEXT
assert_match() {
    [[ $3 =~ $2 ]] || fail "$1: no match for /$2/ in: $3"
}

# assert_between WHAT LOW HIGH VALUE
assert_between() {
    if ! [[ $4 =~ ^-?[0-9]+$ ]] || (($4 < $2 || $4 > $3)); then fail "$1: '$4' is not in $2..$3"; fi
}

# assert_status STATUS COMMAND...
assert_status() {
    local status=0
    "${@:2}" || status=$?
    assert_equal "exit status of ${*:2}" "$1" "$status"
}

# wait_until COMMAND...: polls for at most 20 seconds.
wait_until() {
    local deadline=$((SECONDS + 20))
    until "$@"; do
        ((SECONDS < deadline)) || fail "timed out waiting for: $*"
        sleep 0.02
    done
}

# instrumented OUTPUT SOURCE [FLAG...]: builds with $COMPILER (gcc) at $OPTIMIZE (-O2).
instrumented() {
    local compiler=${COMPILER:-gcc}
    if [[ $2 == *.cpp ]]; then
        compiler=${compiler/clang/clang++}
        compiler=${compiler/gcc/g++}
    fi
    "$compiler" "${OPTIMIZE:--O2}" -g -pthread -D_GNU_SOURCE -finstrument-functions -o "$@"
}

# traced TRACE COMMAND...: runs the command under the preload.
traced() {
    FXTPROF_OUTPUT=$1 LD_PRELOAD=$LIBRARY "${@:2}"
}

# sql TRACE QUERY: Perfetto's answer, as rows of tab-separated values without the header.
sql() {
    "$SOURCE_DIR/tests/perfetto/query" "$1" "$2" | tail -n +2
}

# assert_opens TRACE: Perfetto loads it with no error and no loss.
assert_opens() {
    "$SOURCE_DIR/tests/perfetto/query" "$1" >&2 || fail "Perfetto does not load $1 cleanly"
}

# profile_paths TRACE: each call path of the profile and its count, as "main>parse>next 12", sorted.
# For C functions; names with commas would need their CSV quoting undone.
profile_paths() {
    fxtprof tree "$1" --format csv | awk -F, 'NR > 1 {
        path[$2] = ($2 ? path[$2 - 1] ">" : "") $1
        print path[$2], $3
    }' | LC_ALL=C sort
}

# timeline_paths TRACE: the same, as Perfetto nests the slices of calls. Calls that a thread
# inherited, over a fork or a late start, are parents but are not counted.
timeline_paths() {
    sql "$1" "with recursive indexed_copy as materialized (
            select id, parent_id, name, category from slice),
        walk(id, path, is_call) as (
            select id, iif(category = 'function', '>' || name, ''), category = 'function'
            from slice where parent_id is null
            union all
            select s.id, path || iif(s.category = 'function', '>' || s.name, ''),
                s.category = 'function'
            from indexed_copy s join walk on s.parent_id = walk.id)
        select substr(path, 2) || ' ' || sum(extract_arg(arg_set_id, 'inherited') is null)
        from walk join slice using (id) where is_call group by path" | LC_ALL=C sort
}

# calls_of TRACE FUNCTION: its count in the profile.
calls_of() {
    fxtprof report "$1" --format csv | awk -F, -v name="$2" '$1 == name { n += $2 } END { print n + 0 }'
}
