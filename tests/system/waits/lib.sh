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
