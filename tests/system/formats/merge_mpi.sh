#!/bin/bash
# The recipe of docs/files.md, with Open MPI on this machine.
# shellcheck source=tests/system/formats/lib.sh
source "$(dirname "$0")/lib.sh"
need mpirun mpicc

COMPILER=mpicc instrumented solver "$PROGRAMS/formats/mpi_ranks.c"
mkdir ranks
TMPDIR=$SCRATCH mpirun --allow-run-as-root --oversubscribe --host localhost:3 -n 3 \
    --mca plm isolated --mca pml ob1 --mca btl self,vader --mca osc sm --mca oob_tcp_if_include lo \
    fxtprof record -o ranks/solver.fxt ./solver
traces=(ranks/*.fxt)
assert_equal "a file for each rank" 3 ${#traces[@]}

fxtprof merge "${traces[@]}" --budget 2k -o job.fxt
assert_match "the sum of the ranks" $'\nstep,6000,' "$(fxtprof report job.fxt --format csv)"
assert_between "events" 1000 2000 "$(records job.fxt | grep -cvE "^(kernel-object|module|mapping)")"
fxtprof check job.fxt

host=$(uname -n)
assert_equal "the labels" "$(printf 'solver [rank %s on %s]\n' 0 "$host" 1 "$host" 2 "$host")" \
    "$(records job.fxt | grep -oP '^kernel-object type=1 .*name="\K[^"]*' | sort)"

# No rank leaves a barrier before the last has come to it.
assert_equal "the ranks at their barrier" "entry entry entry exit exit exit" \
    "$(call_edges job.fxt | sort -n | awk '$3 == "meet" { print $4 }' | xargs)"
