#!/bin/bash
# Each table of release 0.1 still has its CSV and JSON columns, in order and with the same types.
# New ones may follow them.
# shellcheck source=tests/system/compatibility/lib.sh
source "$(dirname "$0")/lib.sh"

# describe WHAT ARGUMENT...
describe() {
    local object
    fxtprof "${@:2}" --format csv >table.csv
    fxtprof "${@:2}" --format json >table.json
    echo "$1 csv $(head -n 1 table.csv | tr , ' ')"
    jq -r "$KEYS \"$1 json \\(keys_and_types)\", \"$1 row \\(.rows[0] | keys_and_types)\"" table.json
    for object in run before after; do
        jq -r "$KEYS .$object // empty | \"$1 $object \\(keys_and_types)\"" table.json
    done
}

{
    for view in function thread process module file lock lock-stack heap heap-stack; do
        describe "report-$view" report "$ALL" --by "$view"
    done
    describe tree tree "$ALL"
    describe callers tree "$ALL" --callers leaf
    describe diff diff "$ALL" "$BUDGETED"
} >columns
assert_extends "the columns" "$(<"$RELEASE/columns.txt")" "$(<columns)"
