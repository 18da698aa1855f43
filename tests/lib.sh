# shellcheck shell=bash
# What every whole-program test starts with: a scratch folder to work in, the programs under test
# and the assertions. To run one test alone: BUILD_DIR=build bash tests/system/AREA/NAME.sh

# shellcheck source=tests/strict.sh
source "$(dirname "${BASH_SOURCE[0]}")/strict.sh"

SOURCE_DIR=$(realpath "${SOURCE_DIR:-$(dirname "${BASH_SOURCE[0]}")/..}")
BUILD_DIR=$(realpath "${BUILD_DIR:-$SOURCE_DIR/build}")
export LIBRARY=$BUILD_DIR/libfxtprof.so
export PROGRAMS=$SOURCE_DIR/tests/programs
export WORKLOADS=$SOURCE_DIR/bench/workloads
export PATH=$BUILD_DIR:$PATH
unset "${!FXTPROF_@}"

# With CALL_SOURCE=patches, programs are built without hooks, and their calls are traced by patching.
is_patched() {
    [[ ${CALL_SOURCE:-hooks} == patches ]]
}

SCRATCH=$(mktemp -d)
clean_up() {
    local job shell deadline=$((SECONDS + 5))
    for job in $(jobs -p); do kill -9 "$job" 2>/dev/null; done
    # Nothing else waits for a process substitution, which may fail after its output has been read.
    read -r shell </proc/$$/comm
    while ((SECONDS < deadline)) && pgrep -P $$ -x "$shell" &>/dev/null; do sleep 0.02; done
    [[ ! -e $STATE_DIR/skips ]] || awk '!seen[$0]++' "$STATE_DIR/skips" >&2
    if [[ -n ${KEEP_SCRATCH:-} ]]; then echo "kept $SCRATCH"; else rm -rf "$SCRATCH"; fi
}
at_exit clean_up
cd "$SCRATCH"

# skip_part KIND REASON: records that some checks are left out, for scripts/test to list. CI installs
# every package, so there only what a machine may be unable to provide is allowed.
skip_part() {
    case $1 in
    package) [[ -z ${CI:-} ]] || fail "CI may not skip for a package: $2" ;;
    architecture) ;; # The check is for another processor.
    checkout) ;;     # The source is a tarball, with no repository.
    compiler) ;;     # The check reads the library's code, as gcc optimizes it.
    emulator) ;;     # qemu does not allow it; see scripts/test-aarch64.
    kernel) ;;       # The kernel or the container refuses it, as a probe without fxtprof has shown.
    root) ;;         # The test does not run as root.
    samples) ;;      # Other producers' traces are not in the repository.
    sanitizer) ;;    # A sanitizer changes what the check measures.
    toolchain) ;;    # The compiler and glibc under test are not this machine's.
    *) fail "'$1' is not a kind of skip" ;;
    esac
    echo "SKIP: [$1] $2" >>"$STATE_DIR/skips"
}

# skip KIND REASON: the same, and ends the test as skipped.
skip() {
    skip_part "$@"
    exit 77
}

# skip_rest KIND REASON: the same, and ends the test as passed, for the checks that it has made.
skip_rest() {
    skip_part "$@"
    exit 0
}

need() {
    local tool
    for tool; do command -v "$tool" >/dev/null || skip package "$tool is not installed"; done
}

need_perfetto() {
    need node
    "$SOURCE_DIR/tests/perfetto/install" >/dev/null ||
        skip package "Perfetto is not installed: it needs micromamba, or PERFETTO_DIST"
}

need_browser() {
    need chromium node npm
    node -e 'require(process.argv[1]).playwright()' "$SOURCE_DIR/tests/perfetto/chromium.js" ||
        skip package "playwright-core could not be installed with npm"
}

is_emulated() {
    [[ -n ${EMULATED:-} ]]
}

# Whether they are built with gcc 8 and glibc 2.28; see scripts/test-toolchain.
has_oldest_toolchain() {
    [[ ${TOOLCHAIN:-} == oldest ]]
}

# Whether the programs under test are built for x86-64.
is_x86_64() {
    ! is_emulated && [[ $HOSTTYPE == x86_64 ]]
}

# Whether the manager and the command are built with a sanitizer.
is_sanitized() {
    grep -q '^SANITIZE = .' "$BUILD_DIR/Makefile"
}

# Each of the next functions guards the checks that WHAT describes. Where they cannot run, it records
# the skip and is false:
#
#     if can_unshare "a full disk" --mount true; then ...; fi

# runs_natively WHAT
runs_natively() {
    is_emulated || return 0
    skip_part emulator "$1"
    return 1
}

# runs_on_x86_64 WHAT
runs_on_x86_64() {
    if is_x86_64; then return 0; fi
    skip_part architecture "$1: only on x86-64"
    return 1
}

# runs_as_root WHAT
runs_as_root() {
    ((EUID != 0)) || return 0
    skip_part root "$1: only as root"
    return 1
}

# can_patch WHAT: this build patches hooks out, rather than only returning from them quickly.
can_patch() {
    runs_on_x86_64 "$1" || return 1
    if grep -q '^#define HAVE_ZYDIS' "$BUILD_DIR/config.h"; then return 0; fi
    skip_part package "$1: this build has no Zydis"
    return 1
}

need_patching() {
    ! is_x86_64 || grep -q '^#define HAVE_ZYDIS' "$BUILD_DIR/config.h" ||
        skip package "this build has no Zydis"
}

# can_unshare WHAT OPTION... COMMAND...: the command succeeds in a new user namespace.
can_unshare() {
    local refusal status=0
    need unshare
    refusal=$(unshare --map-root-user "${@:2}" 2>&1) || status=$?
    ((status != 0)) || return 0
    ((status < 126)) || fail "the probe for $1 did not run: $refusal"
    skip_part kernel "$1: ${refusal%%$'\n'*}"
    return 1
}

# can_set_user_id WHAT: a set-user-id program in the scratch folder runs as its owner.
can_set_user_id() {
    local options
    runs_as_root "$1" || return 1
    options=$(findmnt -no OPTIONS -T .) || fail "findmnt failed"
    [[ $options == *nosuid* ]] || return 0
    skip_part kernel "$1: the scratch folder is mounted nosuid"
    return 1
}

# has_samples WHAT
has_samples() {
    if [[ -z ${TRACE_SAMPLES:-} ]]; then
        skip_part samples "$1: TRACE_SAMPLES does not name a folder of sample traces"
        return 1
    fi
    [[ -d $TRACE_SAMPLES ]] || fail "TRACE_SAMPLES names $TRACE_SAMPLES, which is not a folder"
}

need_samples() {
    has_samples "the whole test" || exit 77
}

# end_if_emulated WHAT: for the last part of a test, if it needs this machine's own compilers and
# programs.
end_if_emulated() {
    runs_natively "$1" || exit 0
    [[ -z ${TOOLCHAIN:-} ]] || skip_rest toolchain "$1"
}

# matching ARGUMENT...: grep, except that it is no failure if nothing matches.
matching() {
    grep "$@" || (($? == 1))
}

# until_closed COMMAND...: for the writer of a pipe whose reader may stop early. SIGPIPE may end it.
until_closed() {
    "$@" || (($? == 141))
}

# assert_equal WHAT EXPECTED ACTUAL
assert_equal() {
    [[ $2 != "$3" ]] || return 0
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

# assert_measured WHAT LOW HIGH VALUE: the same, for a time or a share of samples. A virtual machine
# that loses its processor spoils those, so a miss has the test run again.
assert_measured() {
    [[ $4 =~ ^-?[0-9]+$ ]] || fail "$1: '$4' is not a number"
    (($4 >= $2 && $4 <= $3)) || fail_for_now "$1: '$4' is not in $2..$3"
}

# assert_no_match WHAT REGEX TEXT
assert_no_match() {
    local status=0
    # shellcheck disable=SC2319 # it is 2 for a regex that is not valid
    [[ $3 =~ $2 ]] || status=$?
    ((status == 1)) || fail "$1: /$2/ matches, or is not valid: $3"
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

cxx_of() {
    local compiler=${1/clang/clang++}
    echo "${compiler/gcc/g++}"
}

# instrumented OUTPUT SOURCE [FLAG...]: builds with $COMPILER (gcc) at $OPTIMIZE (-O2).
instrumented() {
    local compiler=${COMPILER:-gcc} hook_flags=(-finstrument-functions)
    [[ $2 != *.cpp ]] || compiler=$(cxx_of "$compiler")
    if is_patched; then
        # Every call in the source must stay one, and even the densest code must have room for a hop.
        # The planner passes over the sections of PLTs.
        hook_flags=(-DPATCHED_CALLS -fno-inline -fno-optimize-sibling-calls -falign-functions=32
            '-Dno_instrument_function=section(".plt.untraced")')
        [[ " $* " == *' -c '* ]] || set -- "$@" "$PROGRAMS/padding.s"
        if [[ $compiler != clang* ]]; then
            hook_flags+=(-fno-ipa-{cp,icf,pure-const,sra} -fno-partial-inlining)
            has_oldest_toolchain || hook_flags+=(-fno-ipa-modref)
        fi
    fi
    "$compiler" "${OPTIMIZE:--O2}" -g -pthread -D_GNU_SOURCE "${hook_flags[@]}" -o "$@"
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

# On aarch64 the start-up files and libgcc's atomics have unwind tables, and so are patched too.
without_startup_code() {
    sed -E '/(^|>)(__do_global_dtors_aux|frame_dummy|(de)?register_tm_clones|init_have_lse_atomics|__aarch64_[a-z0-9_]+)[ >,]/d'
}

# profile_paths TRACE: each call path of the profile and its count, as "main>parse>next 12", sorted.
# For C functions; names with commas would need their CSV quoting undone.
profile_paths() {
    fxtprof tree "$1" --format csv | awk -F, 'NR > 1 {
        path[$2] = ($2 ? path[$2 - 1] ">" : "") $1
        print path[$2], $3
    }' | without_startup_code | LC_ALL=C sort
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
        from walk join slice using (id) where is_call group by path" | without_startup_code | LC_ALL=C sort
}

# calls_of TRACE FUNCTION: its count in the profile.
calls_of() {
    fxtprof report "$1" --format csv | awk -F, -v name="$2" '$1 == name { n += $2 } END { print n + 0 }'
}

if is_patched; then
    need_patching
    export FXTPROF_PATCH="module:$SCRATCH/*"
fi
