#!/bin/bash
# Kernel traces in trace.dat, of both versions, with each option that bears on their times.
# shellcheck source=tests/system/formats/lib.sh
source "$(dirname "$0")/lib.sh"
need trace-cmd python3
need_reader dat

both_versions() {
    make_dat.py "$@" >6.dat
    trace-cmd convert -i 6.dat -o 7.dat --file-version 7 --compression zstd >/dev/null 2>&1
}

expected='complete time=1000000001500 thread=300/300 category="function" name="vfs_read" duration=500
complete time=1000000002100 thread=4194304/4194306 category="irq" name="softirq TIMER" duration=100 {"vec": 1}
complete time=1000000004100 thread=101/101 category="function" name="vfs_read" duration=300
complete time=1000000004200 thread=101/101 category="function" name="ext4_read" duration=100
instant time=1000000002300 thread=300/300 category="disk" name="request" {"error": -5, "device": "sda", "sectors": "0x1 0x2", "function": "ext4_read"}
switch time=1000000001000 cpu=0 from=0 to=101 state=running {"outgoing_weight": -2147483648, "incoming_weight": 120}
switch time=1000000009500 cpu=0 from=101 to=0 state=blocked {"outgoing_weight": 120, "incoming_weight": -2147483648}'
both_versions
make_dat.py --big-endian >big.dat
for file in 6.dat 7.dat big.dat; do
    fxtprof convert $file -o out.fxt
    assert_equal "the events of $file" "$expected" "$(records out.fxt | grep -v ^kernel-object)"
    assert_match "the names in $file" 'koid=300 name="flusher"' "$(records out.fxt)"
done

# applied TIMES OPTION...: the requests come at these times, as trace-cmd agrees.
applied() {
    local file
    both_versions "${@:2}"
    for file in 6.dat 7.dat; do
        fxtprof convert $file -o out.fxt
        assert_equal "${*:2} in $file" "$1" \
            "$(records out.fxt | sed -n 's/^instant time=\([0-9]*\).*"request".*/\1/p' | xargs)"
        assert_equal "${*:2} in $file, by trace-cmd" "$1" \
            "$(trace-cmd report -t $file | grep -oP '[\d.]+(?=: request)' | tr -d . | xargs)"
    done
}
applied 1000000002800 --offset 500
applied 1000004098300 --date 0x1000
applied 1500000003450 --clock x86-tsc --tsc 3 1
applied 1000000003077 --shift 777
applied "1000000002800 1000000003500" --instance mono --offset 500

both_versions --latency
assert_refused "latency sections" convert 6.dat -o refused.fxt
assert_refused "latency sections" convert 7.dat -o refused.fxt
both_versions --clock x86-tsc
assert_refused "x86-tsc.*TSC2NSEC" convert 7.dat -o refused.fxt
both_versions --instance mono --shift 777
assert_refused "TIME_SHIFT.*instances" convert 7.dat -o refused.fxt
both_versions --instance boot
assert_refused "different clocks \(mono and boot\)" convert 6.dat -o refused.fxt

make_dat.py --lost 9 >lost.dat
assert_match "lost events" "lost 9 events" "$(fxtprof convert lost.dat -o out.fxt 2>&1)"
assert_match "lost events in the timeline" '"events lost" \{"count": 9\}' "$(records out.fxt)"
