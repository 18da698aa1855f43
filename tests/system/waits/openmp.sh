#!/bin/bash
# OpenMP's critical sections, locks and barriers are waits, in libgomp and libomp, whether they spin or block.
# shellcheck source=tests/system/waits/lib.sh
source "$(dirname "$0")/lib.sh"
need gcc clang

check() {
    launch run.fxt ./openmp >printed
    fxtprof check run.fxt >check.out 2>&1 || fail "$(<check.out)"
    grep -v parallel.region printed >known
    assert_known_waits run.fxt lock lock
    assert_measured "ms that three workers idled" 540 60000 \
        "$(fxtprof report run.fxt --by lock --format json |
            jq '[.rows[] | select(.call == "omp_idle").wait_ns] | add / 1e6 | floor')"
    assert_equal "the locks" "$(sorted "journal 3" "omp critical 3" "omp critical (ledger) 3")" \
        "$(rows_in run.fxt lock 'select(.kind == "contention" and .wait_ns > 5e7) | "\(.lock) \(.waits)"')"
    assert_no_match "the workers at the end" "Stuck" "$(fxtprof report run.fxt)"
}

gcc -O2 -g -fopenmp -D_GNU_SOURCE -o openmp "$PROGRAMS/waits/openmp.c"
check
# libomp names a region by its return address, which a tail call would leave in main.
clang -O2 -g -fopenmp -D_GNU_SOURCE -fno-optimize-sibling-calls -o openmp "$PROGRAMS/waits/openmp.c"
check
KMP_BLOCKTIME=0 check

need_perfetto
assert_opens run.fxt
assert_equal "arrows to the waits for critical sections" 6 "$(sql run.fxt "
    select count(*) from flow join slice wait on wait.id = slice_in join slice cause on cause.id = slice_out
    where wait.name = 'omp_critical' and cause.name = 'omp_critical end'")"
