#!/bin/bash
# The profiles, judged by the pprof of Debian's Go.
# shellcheck source=tests/system/formats/lib.sh
source "$(dirname "$0")/lib.sh"
need go

# top FILE SAMPLE_TYPE UNIT: "flat cumulative name" for each function.
top() {
    HOME=$SCRATCH go tool pprof -top -nodefraction=0 -sample_index="$2" -unit="$3" "$1" |
        awk 'rows { print $1 + 0, $4 + 0, $6 } $1 == "flat" { rows = 1 }'
}

sample_trace everything >all.fxt
fxtprof convert all.fxt --to pprof -o time.pb.gz
assert_equal "time" $'7000 7000 work\n2000 9000 main' "$(top time.pb.gz time ns)"
assert_equal "calls" $'1000 1000 work\n1 1001 main' "$(top time.pb.gz calls count)"

fxtprof convert all.fxt --profile lock -o lock.pb.gz
assert_equal "contention" $'1500 1500 work\n0 1500 main' "$(top lock.pb.gz delay ns)"
assert_match "the lock's labels" 'holder:\[main\] lock:\[hot_lock\].*work app.c:20' \
    "$(HOME=$SCRATCH go tool pprof -raw lock.pb.gz)"

fxtprof convert all.fxt --profile heap -o heap.pb.gz
assert_equal "allocated" $'4096 4096 work\n0 4096 main' "$(top heap.pb.gz alloc_space B)"
assert_equal "at the peak" $'2048 2048 work\n0 2048 main' "$(top heap.pb.gz peak_space B)"
assert_equal "leaked" $'512 512 work\n0 512 main' "$(top heap.pb.gz inuse_space B)"

printf '1 1 1 3 main:1;work:2\n2 1 1 4 main:1\n' |
    "$BUILD_DIR/tests/tools/example_trace" samples app.c >sampled.fxt
fxtprof convert sampled.fxt -o cpu.pb.gz
assert_equal "CPU time" $'4 7 main\n3 3 work' "$(top cpu.pb.gz cpu ms)"
fxtprof convert sampled.fxt --profile cpu --through work -o cpu.pb.gz
assert_equal "samples, through a function" '7 7 main' "$(top cpu.pb.gz samples count)"

# Without a stored profile, one is computed.
sample_trace calls 2000 2 >calls.fxt
fxtprof convert - -o calls.pprof <calls.fxt
assert_equal "computed calls" 2000 "$(top calls.pprof calls count | awk '{ sum += $1 } END { print sum }')"
assert_refused "no allocations" convert calls.fxt --profile heap -o none.pprof
