# shellcheck shell=bash
# A process or a thread for each request: the manager and the file level off, and all are counted.
build churn churn.c

# measure_churn WAY COUNT: sets churn_peak, in MB, and churn_size, in bytes.
measure_churn() {
    clear_output
    churn_peak=$(peak_megabytes fxtprof record --budget 100k -o out/trace.fxt ./churn "$1" "$2")
    churn_size=$(stat -c %s out/trace.fxt)
}

# levels_off WAY COUNT: compares that many requests with a tenth of them.
levels_off() {
    measure_churn "$1" $(($2 / 10))
    local short_peak=$churn_peak short_size=$churn_size
    measure_churn "$1" "$2"
    verdict "$1 $2: manager, against a tenth" "$(quotient "$churn_peak" "$short_peak")" \
        '<=' 1.5 x "$churn_peak MB, $short_peak MB"
    verdict "$1 $2: file, against a tenth" "$(quotient "$churn_size" "$short_size")" \
        '<=' 1.5 x "$(quotient "$churn_size" 1e6 1) MB, $(quotient "$short_size" 1e6 1) MB"
    fxtprof report out/trace.fxt --format json >report.json
    verdict "$1 $2: requests counted" \
        "$(jq '.rows[] | select(.function == "request") | .calls' report.json)" == "$2" calls
    verdict "$1 $2: threads counted" "$(jq .run.threads report.json)" == $(($2 + 1)) threads
}

levels_off fork 200000
levels_off thread 200000
# Fewer, since each takes several times as long. A tenth of them still fills the table of threads.
levels_off exec 50000

contender native './churn-native rename 300000'
contender fxtprof 'traced ./churn rename 300000'
race
at_most 'rename 300,000' fxtprof native 5
