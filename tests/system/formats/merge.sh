#!/bin/bash
# merge: clocks, ids, profiles and the budget.
# shellcheck source=tests/system/formats/lib.sh
source "$(dirname "$0")/lib.sh"
need python3
need_reader ctf
need_reader dat
need_perfetto

second=1000000000
wall=$((1700000000 * second))

# starts TRACE NAME: "TIME PID/TID" of the slices with that name.
starts() {
    records "$1" | sed -n "s/^complete time=\([0-9]*\) thread=\([0-9/]*\) .* name=\"$2\".*/\1 \2/p" | xargs
}
quietly() { assert_equal "warnings of merge $*" "" "$(fxtprof merge "$@" 2>&1)"; }

# Equal pids and flow ids on two hosts. The second booted 400 s later, and starts 5 us later.
sample_trace everything alpha 0 $((1000 * second)) $wall >alpha.fxt
sample_trace everything beta 1 $((600 * second + 5000)) $((wall + 400 * second)) >beta.fxt
quietly alpha.fxt beta.fxt -o hosts.fxt
assert_equal "two hosts" "1000000002000 100/101 1000000007000 10000100/10000101" "$(starts hosts.fxt work)"
assert_equal "what Perfetto keeps apart" "app [rank 0 on alpha]	100	0	1	1	4096
app [rank 1 on beta]	10000100	0	1	3	4096" "$(sql hosts.fxt "
    select p.name, pid, $PROBLEMS as problems,
        (select count(*) from flow join $SLICES o on slice_out = o.id join $SLICES i on slice_in = i.id
         where o.upid = p.upid and i.upid = p.upid) as flows,
        (select max(cpu) from sched join thread t using (utid) where t.upid = p.upid),
        (select sum(size) from heap_profile_allocation h where h.upid = p.upid and size > 0
         group by ts order by ts desc limit 1) as allocated
    from process p where p.name glob 'app*' order by pid")"
assert_equal "providers" 5 "$(fxtprof dump hosts.fxt | grep -oP ' provider id=\K\d+' | sort -u | wc -l)"
assert_match "the time profile" $'\nwork,2000,14000,' "$(fxtprof report hosts.fxt --format csv)"
assert_match "the lock profile" $'\nhot_lock,6,3000,' "$(fxtprof report hosts.fxt --by lock --format csv)"
assert_match "the heap profile" $'\nwork,20,8192,1024' "$(fxtprof report hosts.fxt --by heap --format csv)"
fxtprof check hosts.fxt

sample_trace everything alpha "" $((5 * second)) $((wall + 996 * second)) >rebooted.fxt
quietly alpha.fxt rebooted.fxt -o out.fxt
assert_equal "another boot" "1000000002000 100/101 1001000002000 10000100/10000101" "$(starts out.fxt work)"
quietly hosts.fxt rebooted.fxt -o out.fxt
assert_equal "a merge of a merge" 3 "$(starts out.fxt work | grep -oP '/\d+' | sort -u | wc -l)"

quietly alpha.fxt beta.fxt --offset ./beta.fxt=-1.5us -o out.fxt
assert_equal "--offset" "1000000002000 100/101 1000000005500 10000100/10000101" "$(starts out.fxt work)"
assert_match "negative times" "would have been negative" \
    "$(fxtprof merge alpha.fxt beta.fxt --offset=-1h -o out.fxt 2>&1)"
assert_equal "lifted times" "1950 10000100/10000101 3599999996950 100/101" "$(starts out.fxt work)"

# A kernel trace joins its host's threads, and its switches replace the program's own.
make_dat.py --host beta --start $((600 * second + 5000)) >beta.dat
fxtprof convert alpha.fxt -o alpha.ctf 2>/dev/null
quietly alpha.ctf beta.dat beta.fxt -o three.fxt
assert_equal "three formats" "1000000009200 10000100/10000101" "$(starts three.fxt ext4_read)"
assert_equal "whose switches" "1000000006000 1000000014500" \
    "$(records three.fxt | sed -n 's/^switch time=\([0-9]*\) cpu=[23] .*/\1/p' | xargs)"
assert_equal "no process for the kernel's view of a thread" "" "$(records three.fxt | matching 'type=1 koid=10000101')"
fxtprof check three.fxt

make_dat.py --start $((7 * second)) --clock local --date $(((wall + 993 * second) / 1000)) >dated.dat
quietly dated.dat alpha.fxt -o out.fxt
assert_equal "DATE" "1000000004200 100/101" "$(starts out.fxt ext4_read)"

make_dat.py --clock local >local.dat
assert_match "unrelated clocks" "clock of local.dat \(local, on alpha\) cannot be related.*--offset" \
    "$(fxtprof merge alpha.fxt local.dat -o out.fxt 2>&1)"
quietly alpha.fxt local.dat --offset 1ms -o out.fxt
assert_equal "corrected by hand" "1000001004200 100/101" "$(starts out.fxt ext4_read)"

sample_trace calls 20000 2 >calls.fxt
fxtprof merge alpha.fxt - beta.fxt --budget 1k -o thin.fxt <calls.fxt
assert_between "events within the budget" 800 1000 "$(records thin.fxt | grep -vc ^kernel-object)"
assert_equal "exact figures under a budget" 22002 \
    "$(fxtprof report thin.fxt --format csv | awk -F, 'NR > 1 { sum += $2 } END { print sum }')"
fxtprof check thin.fxt

head -c -12 beta.fxt >cut.fxt
assert_refused "cut.fxt is truncated" merge alpha.fxt cut.fxt -o refused.fxt
assert_refused "No such file" merge alpha.fxt missing.fxt -o refused.fxt
assert_status 2 fxtprof merge alpha.fxt beta.fxt
assert_status 2 fxtprof merge alpha.fxt beta.fxt -o beta.fxt
assert_status 2 fxtprof merge alpha.fxt beta.fxt --offset gamma.fxt=1ms -o out.fxt
assert_status 2 fxtprof merge alpha.fxt beta.fxt --offset beta.fxt=soon -o out.fxt
