# shellcheck shell=bash
# Long runs: exact counts, a bounded file, a bounded manager, and the rate at which it drains.
build calls calls.c
build paths paths.c
build_script

manager_peak() {
    clear_output
    peak_megabytes env FXTPROF_OUTPUT=out/trace.fxt LD_PRELOAD="$LIBRARY" "$@"
}

short_peak=$(manager_peak ./calls 36)
long_peak=$(manager_peak ./calls 40)
made=$(awk '$1 == "calls" { print $2 }' run.log)
counted=$(fxtprof report out/trace.fxt --format csv | awk -F, '$1 == "fib" { print $2 }')
verdict 'calls 40: calls of fib counted' "$counted" == "$made" calls
verdict 'calls 40: file' "$(quotient "$(stat -c %s out/trace.fxt)" 1e6 1)" '<=' 100 MB
verdict 'calls 40: manager' "$long_peak" '<=' 256 MB
verdict 'calls 40: manager, against calls 36' "$(quotient "$long_peak" "$short_peak")" '<=' 1.1 x \
    "$long_peak MB, $short_peak MB"
errors=0
"$SOURCE_DIR/tests/perfetto/query" out/trace.fxt >run.log 2>&1 || errors=1
verdict 'calls 40: Perfetto refuses or finds errors' $errors == 0 ''

short_peak=$(manager_peak ./paths 22)
long_peak=$(manager_peak ./paths 25)
verdict 'paths 25, 67 million paths: file' "$(quotient "$(stat -c %s out/trace.fxt)" 1e6 1)" '<=' 100 MB
verdict 'paths 25: manager' "$long_peak" '<=' 256 MB
verdict 'paths 25: manager, against paths 22' "$(quotient "$long_peak" "$short_peak")" '<=' 1.1 x \
    "$long_peak MB, $short_peak MB"

# The workers' processor time is read while a shell, as the root, keeps the manager alive.
for work in 'calls 38' 'script 300'; do
    clear_output
    # shellcheck disable=SC2016 # for the inner shell
    worker_ns=$(traced sh -c "./$work"' >/dev/null
        for task in /proc/$(pgrep -P "$(pgrep -P $$ fxtprof-keeper)")/task/*; do
            if grep -q worker $task/comm; then cat $task/schedstat; fi
        done' 2>run.log | awk '{ ns += $1 } END { printf "%.0f", ns }')
    calls=$(grep -o '[0-9]* calls seen' run.log | cut -d ' ' -f 1)
    figure "$work: one worker drains" "$(quotient $((2000 * calls)) "$worker_ns" 0)" 'M events/s'
done
