#!/bin/bash
# Every block is counted once and balances exactly, with and without instrumentation.
# shellcheck source=tests/system/heap/lib.sh
source "$(dirname "$0")/lib.sh"

check_family() {
    assert_succeeds run.fxt ./allocations
    assert_equal "the figures of each function" "before_main 2 24 11 1
whole_family 8 11111111 10000000 1
grow 6 1111110 1000000 1
fail_to_grow 1 77 77 1
shrink_to_nothing 1 33 0 0
pass_around 80000 3200000 0 0
fork_among_threads 1 5000 5000 1
in_child 10 70 70 10" "$(heap_of run.fxt before_main whole_family grow fail_to_grow shrink_to_nothing \
        pass_around fork_among_threads in_child)"
    assert_match "besides those, only what strdup gave has leaked" " 11005171 16$" "$(heap_totals run.fxt)"
}
LAUNCHERS=(preload)
across_matrix check_family heap/allocations.c -w
uninstrumented allocations "$PROGRAMS/heap/allocations.c" -w
LAUNCHER=record check_family
assert_match "the peak of several processes" 'Heap +peak [^;]* in the largest process;' "$(fxtprof report run.fxt)"

need_perfetto
assert_equal "each child frees an inherited block and allocates its own" "10 -5000 7" "$(sql run.fxt "
    with steps as (
        select track_id, value - lag(value) over (partition by track_id order by ts) as step
        from counter join process_counter_track t on t.id = track_id where name like 'heap%'),
    children as (select min(step) as least, max(step) as most from steps group by 0 + track_id
        having count(*) = 3)
    select count(*) || ' ' || cast(avg(least) as int) || ' ' || cast(avg(most) as int) from children")"

# The flame graph's rows are differences, so their sum is what was live at the end.
check_leak() {
    FXTPROF_BUDGET=$2 assert_succeeds run.fxt "$1" 50000
    assert_equal "the leak" "leak 100 100000 100000 100" "$(heap_of run.fxt leak)"
    local peak
    peak=$(awk -F, 'NR > 1 { sum += $6 } END { print sum }' heap.csv)
    assert_equal "in Perfetto: the leak, all leaks, the counter's peak, a resident size" \
        "100000 100 100000 $peak 1" "$(sql run.fxt "
        select sum(size) || ' ' || sum(count) || ' ' || (select sum(size) from heap_profile_allocation)
            || ' ' || (select cast(max(value) as int) from counter
                join counter_track t on t.id = track_id where name like 'heap:bytes%')
            || ' ' || (select max(value) > $peak from counter
                join counter_track t on t.id = track_id where name like 'resident:bytes%') as answer
        from heap_profile_allocation join stack_profile_callsite c on c.id = callsite_id
        join stack_profile_frame f on f.id = frame_id where f.name = 'leak'")"
}
instrumented heap "$WORKLOADS/heap.c"
uninstrumented heap-plain "$WORKLOADS/heap.c"
check_leak ./heap 200
assert_between "events under a budget of 200" 100 210 "$(fxtprof dump run.fxt | grep -c 'function\|counter')"
check_leak ./heap-plain all
line=$(grep -n 'malloc(1000)' "$WORKLOADS/heap.c" | cut -d : -f 1)
assert_equal "objects for the leaked blocks" 100 "$(fxtprof dump run.fxt | grep -c "leak (heap.c:$line).*live_at_exit")"

FXTPROF_HEAP_SAMPLE=8KiB assert_succeeds run.fxt ./heap-plain 500000
read -r _ blocks bytes leaked _ <<<"$(heap_of run.fxt allocate)"
assert_between "estimated allocations" 450000 550000 "$blocks"
assert_between "estimated bytes" 128000000 143000000 "$bytes"
assert_equal "sampled blocks are freed" 0 "$leaked"
assert_match "the figures are marked" "estimates" "$(fxtprof report run.fxt --by heap)"

FXTPROF_MODE=circular FXTPROF_BUFFER=256KiB assert_succeeds run.fxt ./heap-plain 50000
assert_equal "a window holds frees of older blocks" "leak 100 100000 100000 100" "$(heap_of run.fxt leak)"
assert_match "and no other leak" " 100000 100$" "$(heap_totals run.fxt)"

FXTPROF_CATEGORIES=-heap assert_succeeds run.fxt ./heap-plain 10
assert_equal "with the category off" "0 0 0 0" "$(heap_totals run.fxt)"

uninstrumented leak "$SOURCE_DIR/examples/leak.c"
assert_succeeds run.fxt ./leak
assert_equal "the example" "copy_name 10000 4000000 800000 2000" "$(heap_of run.fxt copy_name)"
assert_match "an object for its large block" "rebuild_index \(leak.c:[0-9]+\).*3145728" "$(fxtprof dump run.fxt)"

end_if_emulated "an exec by the shell"
assert_succeeds run.fxt bash -c 'exec ./heap-plain 10'
assert_match "an exec leaks nothing" " 100000 100$" "$(heap_totals run.fxt)"
