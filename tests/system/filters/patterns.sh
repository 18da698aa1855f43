#!/bin/bash
# A list of patterns chooses the same functions in a recording and in every command.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../../lib.sh"

OPTIMIZE=-O0 instrumented libwork.so "$PROGRAMS/filters/patterns_library.c" -shared -fPIC
OPTIMIZE=-O0 instrumented app "$PROGRAMS/filters/patterns.cpp" -L. -lwork -Wl,-rpath,"$PWD"
fxtprof record --quiet -o all.fxt -- ./app

# expect_names NAMES WHAT: the file `names` has these, one to a line and in any order.
expect_names() {
    local found
    found=$(sed -E 's/[<(].*//; s|.*/||' names | LC_ALL=C sort -u | paste -sd ' ')
    assert_equal "$2" "$1" "$found"
}

# expect_rows NAMES ARGUMENT...: the first column of that command's CSV.
expect_rows() {
    fxtprof "${@:2}" --format csv >rows 2>messages
    sed '1d; s/,.*//; s/^[^[:alpha:]@]*//' rows >names
    expect_names "$1" "${*:2}"
}

# expect_everywhere LIST CHOSEN OTHERS
expect_everywhere() {
    expect_rows "$3" report all.fxt -x "$1"
    expect_rows "$2" report all.fxt -m "$1"
    assert_equal "messages for $1" "" "$(<messages)"
    expect_rows "$2" diff all.fxt all.fxt -m "$1"
    expect_rows "$2" tree all.fxt --function "$1"
    expect_rows "$2" tree all.fxt --callers "$1" --depth 1

    fxtprof flame all.fxt --raw --format folded --function "$1" | sed 's/ [0-9]*$//' >names
    expect_names "$2" "flame --function $1"
    fxtprof tree all.fxt --replay --depth 1 --function "$1" | awk '/^ +[0-9]/ { print $4 }' >names
    expect_names "$2" "tree --replay --function $1"
    fxtprof cut all.fxt --function "$1" -o cut.fxt 2>messages
    expect_rows "$2" report cut.fxt

    fxtprof record --quiet -o run.fxt --exclude "$1" -- ./app
    expect_rows "$3" report run.fxt
}

expect_everywhere sum sum 'library_work main other'
expect_everywhere 'sum<int>(int), oth?r' 'other sum' 'library_work main'
expect_everywhere file:filters/patterns_library.c library_work 'main other sum'
expect_everywhere 'module:libwork.so*;other' 'library_work other' 'main sum'
printf '# hot ones\r\n  sum \r\n\r\nmodule:libwork.so # and its callees\r\n' >list
{ printf '\xff\xfe'; iconv -f UTF-8 -t UTF-16LE list; } >list16
expect_everywhere @list16 'library_work sum' 'main other'

# Rows that are not functions.
expect_rows libwork.so report all.fxt --by module -m libwork.so
expect_rows libwork.so report all.fxt --by module -m file:patterns_library.c
expect_rows patterns.cpp report all.fxt --by file -x module:libwork.so
expect_rows library_work report all.fxt --by heap -m module:libwork.so
expect_rows library_work report all.fxt --by heap-stack -m file:patterns_library.c
for view in lock lock-stack; do
    expect_rows never report all.fxt --by $view -m module:libwork.so
    expect_rows '' report all.fxt --by $view -m module:app
done

# A value that is a name in the trace stays one, whatever it would mean as a list.
expect_rows @pool report all.fxt --by thread -m '@pool, 1'
fxtprof cut all.fxt --thread '@pool, 1' -o cut.fxt 2>messages
expect_rows 'library_work main other sum' report cut.fxt -x ''
fxtprof report all.fxt --by process --format csv >rows
pid=$(awk -F, 'NR == 2 { print $7 }' rows)
fxtprof cut all.fxt --process "1,$pid" -o cut.fxt 2>messages
expect_rows 'library_work main other sum' report cut.fxt

# Where the trace cannot tell. This cut has left out the stored profile.
expect_rows library_work report cut.fxt -m file:patterns_library.c
expect_rows '' report cut.fxt -m module:libwork.so
assert_match "no modules" "warning: --match: module: matches nothing here" "$(<messages)"
expect_rows '' report all.fxt --by thread -m file:patterns.cpp
assert_match "no files" "warning: --match: file: matches nothing here" "$(<messages)"
printf 'gr\xf6\xdfe\n' >latin1
expect_rows '' report all.fxt -m @latin1
assert_match "a legacy encoding" "is not UTF-8" "$(<messages)"

iconv -f UTF-8 -t UTF-16LE list >unmarked
for command in 'report -x' 'diff all.fxt -x' 'tree --function' 'tree --replay --function' \
    'flame --function' 'cut -f' 'cut -t'; do
    read -ra words <<<"$command"
    for file in missing unmarked; do
        assert_status 1 fxtprof "${words[@]}" "@$file" all.fxt -o result 2>messages
        assert_match "$command @$file" "cannot read $file: " "$(<messages)"
        [[ ! -e result ]] || fail "$command @$file wrote its output"
    done
done
