#!/bin/bash
# The stored traces have every table and column of the profile, and still give the figures that are
# stored beside them. Neither is ever made again; tests/traces/record adds what is missing.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../../lib.sh"
need jq
traces=$SOURCE_DIR/tests/traces

# Prints the stored commands, each with what it gives now.
run_commands() {
    local command
    sed -n 's/^\$ //p' "$1" | while read -r command; do
        echo "\$ $command"
        (cd "${1%/*}" && bash -o pipefail -c "$command" </dev/null)
    done
}

# Cuts off the columns that have been added since the file was stored.
without_new_columns() {
    awk 'NR == FNR { stored[FNR] = $0; next }
        { print index($0, stored[FNR] ",") == 1 ? stored[FNR] : $0 }' "$1" -
}

for trace in "$traces"/*/*.fxt*; do
    figures=${trace%.fxt*}.txt
    # That a static program was only observed counts as a loss.
    [[ $trace == */observed.fxt ]] || fxtprof check "$trace"
    assert_equal "$figures" "$(<"$figures")" "$(run_commands "$figures" | without_new_columns "$figures")"
done

# from_events is never stored, and `continues` is gone once the parts of parts.fxt have been joined.
assert_equal "columns that no stored trace has" "run 17
run 18" "$("$BUILD_DIR/tests/tools/unset_columns" "$traces"/*/*.fxt*)"
assert_equal "the calls of both parts" 1000 "$(calls_of "$traces/1/parts.fxt" leaf)"

assert_match "symbolic values" 'draw\(label="a \\"label\\"", colour=GREEN, at=\{x=3, y=2\}, scale=1.5\) = 16' \
    "$(fxtprof tree "$traces/1/patched.fxt" --replay --function draw)"
assert_match "more values than an event has arguments" 'wide\(a=1, .* l=12, m=13, n=14, o=15, p=16\) = 136' \
    "$(fxtprof tree "$traces/1/patched.fxt" --replay --function wide)"

need_perfetto
assert_opens "$traces/1/patched.fxt"
assert_equal "the samples in Perfetto" \
    "$(fxtprof report "$traces/1/patched.fxt" --by cpu --format json | jq '[.rows[].self_samples] | add')" \
    "$(sql "$traces/1/patched.fxt" 'select count(*) from perf_sample')"
