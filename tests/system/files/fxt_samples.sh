#!/bin/bash
# Fuchsia's own traces read to their known counts, and open once repaired.
# shellcheck source=tests/system/files/lib.sh
source "$(dirname "$0")/lib.sh"
need_samples
need_perfetto

benchmark=$TRACE_SAMPLES/fuchsia-2019-example_benchmark.fxt
simple=$TRACE_SAMPLES/fuchsia-2019-simple_trace.fxt

counts() { for kind in "${@:2}"; do count_records "$1" "$kind"; done | xargs; }
assert_equal "records of the benchmark" "3 1999 1000 13904" \
    "$(counts "$benchmark" 'provider ' instant complete switch)"
assert_equal "records of the simple trace" "11 4" \
    "$(counts "$simple" '\(begin\|end\|complete\|async\)' switch)"
refuses 1 'magic record is missing.* 1 problem' check "$benchmark"
refuses 1 'trace-cmd' dump "$TRACE_SAMPLES/langraph-v7-zstd.dat"

totals="select count(*), (select count(*) from sched), sum(dur), min(ts) from slice"
{ words 0016547846040010; cat "$benchmark"; } >original.fxt
expected=$(sql original.fxt "$totals")
assert_match "Perfetto on the benchmark" '^2999.7269' "$expected"
fxtprof cut "$benchmark" -o repaired.fxt
assert_equal "Perfetto on its repair" "$expected" "$(sql repaired.fxt "$totals")"
fxtprof cut "$simple" -o repaired.fxt
assert_match "Perfetto on the simple trace" '^7.3' "$(sql repaired.fxt "$totals")"
