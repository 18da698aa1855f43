# shellcheck shell=bash
# How soon a report comes, and how near its corrected times are to known shares.
build_script
build shares shares.c

clear_output
traced ./script 100 >run.log 2>&1
uftrace_record ./script 100 >run.log 2>&1
rm -rf recorded
mv out recorded
contender fxtprof 'fxtprof report recorded/trace.fxt'
contender uftrace 'uftrace report -d recorded/uftrace.data'
race 1 # the peer is slow, and the margin wide
faster_than 'report on script 100' fxtprof uftrace 10
rm -rf recorded

# share_of FUNCTION [OPTION]: its median share of the three functions' self time, in percent.
share_of() {
    local trace shares=()
    for trace in shares-*.fxt; do
        shares+=("$(fxtprof report "$trace" --exclude main --format csv "${@:2}" |
            awk -F, -v name="$1" '{ sum += $11 } $1 == name { own = $11 }
                                  END { printf "%.0f", 100 * own / sum }')")
    done
    median "${shares[@]}"
}

clear_output
for ((round = 0; round < ROUNDS; round++)); do
    traced ./shares >run.log 2>&1
    mv out/trace.fxt "shares-$round.fxt"
done
figure 'shares: large, truly 60%' "$(share_of large)" % "raw $(share_of large --raw)%"
figure 'shares: medium, truly 30%' "$(share_of medium)" % "raw $(share_of medium --raw)%"
verdict 'shares: tiny, truly 10%, ranks below medium' "$(share_of tiny)" '<' "$(share_of medium)" % \
    "raw $(share_of tiny --raw)%"
rm shares-*.fxt
