# shellcheck shell=bash
# What the tests of samples share. Each records into t.fxt.
# shellcheck source=tests/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../lib.sh"
# shellcheck source=tests/record.sh
source "$SOURCE_DIR/tests/record.sh"
need jq

# build OUTPUT SOURCE [FLAG...]: without hooks, and without frame pointers.
build() {
    "${COMPILER:-gcc}" -O2 -g -fomit-frame-pointer -pthread -D_GNU_SOURCE -o "$1" "$PROGRAMS/cpu/$2" "${@:3}"
}

need_perf() {
    local refusal status=0
    ! is_emulated || skip emulator "perf_event_open"
    gcc -O1 -pthread -D_GNU_SOURCE -o probe "$PROGRAMS/waits/scheduled.c"
    refusal=$(./probe probe) || status=$?
    ((status != 77)) || skip kernel "perf_event_open: $refusal"
}

# share_of FUNCTION self|total [TRACE]: its percentage of all samples, rounded. A self share leaves
# the kernel's out of the whole, since that depends on how busy the machine is.
share_of() {
    fxtprof report "${3:-t.fxt}" --by cpu --top 0 --format json | jq --arg name "$1" --arg column "$2_samples" '
        ([.rows[] | select(.function == $name) | .[$column]] | add // 0) * 100 /
        ([.rows[] | select($column != "self_samples" or .function != "[kernel]") | .self_samples] | add) | round'
}

# shellcheck disable=SC2120 # the trace is optional
sampled_ms() {
    fxtprof report "${1:-t.fxt}" --by cpu --top 0 --format json | jq '([.rows[].self_ns] | add // 0) / 1e6 | round'
}

# ms_under FUNCTION: its total time in the samples.
ms_under() {
    fxtprof report t.fxt --by cpu --top 0 --format json | jq --arg name "$1" '
        ([.rows[] | select(.function == $name) | .total_ns] | add // 0) / 1e6 | round'
}

# assert_share FUNCTION self|total PERCENT: within 3 points.
assert_share() {
    assert_measured "the $2 share of $1" $(($3 - 3)) $(($3 + 3)) "$(share_of "$1" "$2")"
}

# assert_known_shares: those of shares.c.
assert_known_shares() {
    assert_share half self 50
    assert_share third self 30
    assert_share inlined_fifth self 20
    assert_share fifth self 0
    assert_share fifth total 20
}
