# shellcheck shell=bash
# For the tests of waiting. Read this in place of lib.sh.

# shellcheck source=tests/matrix.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../matrix.sh"

# plain OUTPUT SOURCE [FLAG...]: builds a program that is not instrumented.
plain() {
    instrumented "$@" -fno-instrument-functions
}

# lock_rows TRACE VIEW CONDITION COLUMN...: those columns of the rows for which awk finds the
# condition true, sorted. It can name a column as $column["lock"].
lock_rows() {
    fxtprof report "$1" --by "$2" --format csv | awk -F, -v wanted="${*:4}" '
        NR == 1 { for (i = 1; i <= NF; i++) column[$i] = i; count = split(wanted, names, " "); next }
        '"$3"' { for (i = 1; i <= count; i++) printf "%s%s", $column[names[i]], i < count ? " " : "\n" }' |
        sed 's/ *$//' | LC_ALL=C sort
}

# waits_in TRACE COLUMN...: the same for each pair of stacks, but for joins.
waits_in() {
    # shellcheck disable=SC2016 # it is awk's
    lock_rows "$1" lock-stack '$column["call"] !~ /join/' "${@:2}"
}

# sorted LINE...
sorted() {
    printf '%s\n' "$@" | LC_ALL=C sort
}

# assert_known_waits TRACE VIEW COLUMN: each line of the file `known` is a regex and nanoseconds. For
# each regex, the rows that match it in that column have waited that long, within a tenth.
assert_known_waits() {
    local name ns reported rows
    need jq
    [[ -s known ]] || fail "the program has printed no waits"
    rows=$(fxtprof report "$1" --by "$2" --format json)
    while read -r name ns; do
        reported=$(jq --arg name "$name" "[.rows[] | select(.$3 // \"\" | test(\$name)).wait_ns] | add // 0" <<<"$rows")
        assert_measured "ns that $name has waited" $((ns - ns / 10)) $((ns + ns / 10)) "$reported"
    done < <(awk '{ sum[$1] += $2 } END { for (name in sum) printf "%s %.0f\n", name, sum[name] }' known)
}

# rows_in TRACE VIEW FILTER: what jq makes of each row, sorted, and without repeats.
rows_in() {
    need jq
    fxtprof report "$1" --by "$2" --format json | jq -r ".rows[] | $3" | LC_ALL=C sort -u
}

# need_polling WHAT: skips the rest, unless the manager may see where a thread is blocked.
need_polling() {
    local scope=/proc/sys/kernel/yama/ptrace_scope
    if [[ ! -e $scope ]] || (($(<"$scope") <= 1 || EUID == 0)); then return 0; fi
    skip_rest kernel "$1: Yama forbids reading blocked threads"
}
