#!/bin/bash
# Traces of every format version still open, with the figures that they had when they were made.
# They come from tests/traces/stored.c, and are never recorded again.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../../lib.sh"
traces=$SOURCE_DIR/tests/traces

# Of each: main's total_ns, the wait_ns for ledger_lock, and the calls on the timeline.
declare -A FIGURES=(
    [1/all.fxt]='109460855 108749410 514'
    [1/budgeted.fxt]='101663679 97047772 164'
)

version=$(sed -n 's/.*PROFILE_VERSION = \([0-9]*\).*/\1/p' "$SOURCE_DIR/analysis/profile/profile_store.h")
assert_equal "a pair of traces for each version; tests/traces/record makes the next" \
    "$(for v in $(seq "$version"); do printf '%s\n' "$v"/{all,budgeted}.fxt; done)" \
    "$(printf '%s\n' "${!FIGURES[@]}" | sort -V)"

# report_row TRACE VIEW KEY COLUMN...
report_row() {
    fxtprof report "$1" --by "$2" --format csv | awk -F, -v key="$3" -v wanted="${*:4}" '
        NR == 1 { for (i = 1; i <= NF; i++) column[$i] = i; count = split(wanted, names, " ") }
        $1 == key { for (i = 1; i <= count; i++) print $column[names[i]] }' | xargs
}

for name in "${!FIGURES[@]}"; do
    trace=$traces/$name
    read -r main_ns wait_ns kept <<<"${FIGURES[$name]}"
    fxtprof check "$trace"
    assert_equal "$name: paths" 'main 1
main>branch 5
main>branch>leaf 500
main>churn 5
main>holder 1
main>leak 1
waiter 1' "$(profile_paths "$trace")"
    assert_equal "$name: main" "1 $main_ns" "$(report_row "$trace" function main calls total_ns)"
    assert_equal "$name: the wait" "1 $wait_ns waiter holder" \
        "$(report_row "$trace" lock ledger_lock waits wait_ns waiter holder)"
    assert_equal "$name: freed blocks" "5 5000 0" \
        "$(report_row "$trace" heap churn allocations bytes leaked_bytes)"
    assert_equal "$name: the leak" "1 4096 4096 /mnt/stored.c:28" \
        "$(report_row "$trace" heap leak allocations bytes leaked_bytes source)"
    assert_match "$name: the annotation" 'category="stored" name="done" \{"answer": 42\}' \
        "$(fxtprof dump "$trace")"

    fxtprof convert "$trace" -o out.json
    assert_equal "$name: calls on the timeline" "$kept" "$(grep -c '"cat": *"function"' out.json)"
    fxtprof flame "$trace" -o out.svg
    fxtprof cut "$trace" --function branch -o cut.fxt
    fxtprof check cut.fxt
    fxtprof diff "$traces/1/all.fxt" "$trace" --fail-above 0% --on calls,allocations,bytes
done
