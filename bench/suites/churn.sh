# shellcheck shell=bash
# A process or a thread for each request: the manager and the file level off, and all are counted.
build churn churn.c

# measure_churn WAY COUNT: sets churn_peak, in MB, and churn_size, in bytes.
measure_churn() {
    clear_output
    churn_peak=$(peak_megabytes fxtprof record --budget 100k -o out/trace.fxt ./churn "$1" "$2")
    churn_size=$(stat -c %s out/trace.fxt)
}

for way in fork thread exec; do
    measure_churn $way 20000
    short_peak=$churn_peak short_size=$churn_size
    measure_churn $way 200000
    verdict "$way 200,000: manager, against 20,000" "$(quotient "$churn_peak" "$short_peak")" \
        '<=' 1.5 x "$churn_peak MB, $short_peak MB"
    verdict "$way 200,000: file, against 20,000" "$(quotient "$churn_size" "$short_size")" \
        '<=' 1.5 x "$(quotient "$churn_size" 1e6 1) MB, $(quotient "$short_size" 1e6 1) MB"
    fxtprof report out/trace.fxt --format json >report.json
    verdict "$way 200,000: requests counted" \
        "$(jq '.rows[] | select(.function == "request") | .calls' report.json)" == 200000 calls
    verdict "$way 200,000: threads counted" "$(jq .run.threads report.json)" == 200001 threads
done

contender native './churn-native rename 300000'
contender fxtprof 'traced ./churn rename 300000'
race
at_most 'rename 300,000' fxtprof native 5
