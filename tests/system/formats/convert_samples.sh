#!/bin/bash
# Traces from other producers.
# shellcheck source=tests/system/formats/lib.sh
source "$(dirname "$0")/lib.sh"
need trace-cmd babeltrace2
need_reader dat
need_reader ctf
need_samples
need_perfetto

kernel=$TRACE_SAMPLES/langraph-v7-zstd.dat
fxtprof convert "$kernel" -o kernel.fxt
records kernel.fxt >kernel.txt
assert_equal "switches" 2255 "$(grep -c ^switch kernel.txt)"
assert_equal "wake-ups" 1126 "$(grep -c ^wakeup kernel.txt)"
assert_equal "the times of the switches" \
    "$(trace-cmd report -t -F sched_switch "$kernel" | grep -oP '[\d.]+(?=: sched_switch)' | tr -d . | sort)" \
    "$(grep -oP '^switch time=\K\d+' kernel.txt | sort)"
assert_opens kernel.fxt
assert_equal "interrupts" "$(trace-cmd report -F softirq_entry -F irq_handler_entry "$kernel" | grep -c _entry:)" \
    "$(grep -c '^complete .*category="irq"' kernel.txt)"

fuchsia=$TRACE_SAMPLES/fuchsia-2019-example_benchmark.fxt
events=$(records "$fuchsia" | grep -E '^(instant|complete)')
for format in ctf dat; do
    fxtprof convert "$fuchsia" -o fuchsia.$format
    fxtprof convert fuchsia.$format -o back.fxt
    assert_equal "Fuchsia's events by way of $format" "$events" \
        "$(records back.fxt | grep -E '^(instant|complete)')"
done
assert_equal "Fuchsia's switches in CTF" 13904 "$(babeltrace2 fuchsia.ctf | grep -c sched_switch)"
assert_equal "Fuchsia's switches in trace.dat" 13904 "$(trace-cmd report fuchsia.dat | grep -c sched_switch)"
