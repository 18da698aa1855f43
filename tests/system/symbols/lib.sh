# shellcheck shell=bash
# What the tests of names share. Each records into t.fxt.
# shellcheck source=tests/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../lib.sh"
need jq
export SOURCES=$PROGRAMS/symbols

# record [OPTION...] COMMAND...: the exit message goes to the file `messages`.
record() {
    fxtprof record -o t.fxt "$@" 2>messages
}

# functions [TRACE]: "name calls file:line module" for each, sorted.
functions() {
    fxtprof report "${1:-t.fxt}" --format json |
        jq -r '.rows[] | [.function, .calls, (.source, .module | values | sub(".*/"; ""))] | join(" ")' |
        LC_ALL=C sort
}

# recorded [OPTION...] COMMAND...: the names that such a recording has, sorted, on one line.
recorded() {
    record "$@"
    fxtprof report t.fxt --format json | jq -r '[.rows[].function] | sort | join(", ")'
}

# stack_of BYTES [TRACE]: the stack that allocated a block of that size.
stack_of() {
    fxtprof report "${2:-t.fxt}" --by heap-stack --format csv | matching ",$1," | cut -d, -f11- |
        sed -E 's|\(/[^ ]*/|(|g; s/"//g'
}

# triggered PATTERN COMMAND...: the function that a trigger with no allowance fires for first.
triggered() {
    FXTPROF_TRIGGER="$1>1ns" record "${@:2}"
    sql t.fxt "select extract_arg(arg_set_id, 'slow') from slice where name = 'trigger'
        order by ts limit 1"
}

# line_of FILE TEXT: the number of the first line of a test program that has the text.
line_of() {
    grep -Fn -m 1 "$2" "$SOURCES/$1" | cut -d: -f1
}

# assert_symbolizes PROGRAM: recorded stripped, it gets the functions of t.fxt from its debug file
# alone, in named.fxt.
assert_symbolizes() {
    rm -rf target desk
    mkdir target desk
    objcopy --only-keep-debug "$1" "desk/$1.debug"
    strip "$1" -o "target/$1"
    fxtprof record -o raw.fxt "target/$1" 2>messages
    rm -r target
    fxtprof symbolize raw.fxt --debug-dir desk -o named.fxt 2>messages
    assert_equal "$1, symbolized" "$(functions)" "$(functions named.fxt)"
}
