# shellcheck shell=bash
# What the tests of patching share. Each records into t.fxt.
# shellcheck source=tests/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../lib.sh"
# shellcheck source=tests/record.sh
source "$SOURCE_DIR/tests/record.sh"
need jq
need_patching

need_x86_64() {
    is_x86_64 || skip architecture "the programs are written for x86-64"
}

# build OUTPUT SOURCE [FLAG...]: without hooks.
build() {
    local compiler=${COMPILER:-gcc}
    [[ $2 != *.cpp ]] || compiler=$(cxx_of "$compiler")
    "$compiler" -O2 -g -pthread -D_GNU_SOURCE -o "$1" "$PROGRAMS/patch/$2" "${@:3}"
}

# rows TRACE VIEW JQ_FILTER: the filter's results for the rows of a report, sorted, on one line.
rows() {
    fxtprof report "$1" --by "$2" --format json | jq -r "[.rows[] | $3] | sort | join(\", \")"
}

# counts TRACE: "name calls" for each function.
counts() {
    rows "$1" function '"\(.function) \(.calls)"'
}

# reason_for FUNCTION: why it was left alone.
reason_for() {
    fxtprof report t.fxt --by unpatched --match "$1" --format json | jq -r '.rows[0].reason // ""'
}
