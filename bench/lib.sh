# shellcheck shell=bash
# What the benchmark suites share. A suite names contenders, races them and states its targets:
#
#     contender floor 'LD_PRELOAD=./floor.so ./calls 35'
#     contender fxtprof 'traced ./calls 35'
#     race
#     at_most 'calls 35' fxtprof floor 1.3

declare -a ORDER=()
declare -A COMMAND=() TIMES=() MEDIAN=()
MISSED=0

# traced [VARIABLE=VALUE...] COMMAND...
traced() {
    env FXTPROF_OUTPUT=out/trace.fxt LD_PRELOAD="$LIBRARY" "$@"
}

# The peer for calls, without the library calls and events that would only slow it down.
uftrace_record() {
    uftrace record --no-libcall --no-event -d out/uftrace.data "$@"
}

# build NAME SOURCE [FLAG...]: NAME with the hooks and NAME-native without, unless they are fresh.
build() {
    local compiler=${CC:-cc} source=$SOURCE_DIR/bench/workloads/$2
    [[ $2 != *.cpp ]] || compiler=${CXX:-c++}
    if [[ $1 -nt $source && $1-native -nt $source ]]; then return; fi
    "$compiler" -O2 -g -pthread -o "$1-native" "$source" "${@:3}"
    "$compiler" -O2 -g -pthread -finstrument-functions -o "$1" "$source" "${@:3}"
}

build_script() {
    build script script.c -I/usr/share/duktape /usr/share/duktape/duktape.c -lm
}

build_floor() {
    "${CC:-cc}" -O2 -shared -fPIC -o floor.so "$SOURCE_DIR/bench/workloads/floor.c"
}

# Each run starts with an empty out/, so that none pays for deleting what another wrote.
clear_output() {
    rm -rf out
    mkdir out
}

contender() {
    ORDER+=("$1")
    COMMAND[$1]=$2
}

median() {
    printf '%s\n' "$@" | sort -n | sed -n "$(($# / 2 + 1))p"
}

# race [ROUNDS]: runs the contenders in turn. TIMES gets each one's wall times in microseconds, a
# word for each round, and MEDIAN their median.
race() {
    local round name start
    for name in "${ORDER[@]}"; do TIMES[$name]=; done
    for ((round = 0; round < ${1:-$ROUNDS}; round++)); do
        for name in "${ORDER[@]}"; do
            clear_output
            start=${EPOCHREALTIME/./}
            eval "${COMMAND[$name]}" >run.log 2>&1 || {
                cat run.log >&2
                echo "bench: failed: ${COMMAND[$name]}" >&2
                exit 2
            }
            TIMES[$name]+=" $((${EPOCHREALTIME/./} - start))"
        done
    done
    for name in "${ORDER[@]}"; do set_times "$name" "${TIMES[$name]}"; done
    ORDER=()
}

# set_times CONTENDER TIMES
set_times() {
    TIMES[$1]=$2
    # shellcheck disable=SC2086 # a list of numbers
    MEDIAN[$1]=$(median $2)
}

# each_round EXPRESSION A B: what awk makes of the two contenders' times, `a` and `b`, in each round.
# The machine's speed drifts, so a time is compared only with those of its own round.
each_round() {
    awk -v as="${TIMES[$2]}" -v bs="${TIMES[$3]}" 'BEGIN {
        for (i = 1; i <= split(as, all_a); i++) {
            split(bs, all_b); a = all_a[i]; b = all_b[i]; printf "%.2f\n", '"$1"'
        } }'
}

# take_off CONTENDER OTHER: subtracts the other's times from its own.
take_off() {
    set_times "$1" "$(each_round 'a - b' "$1" "$2" | cut -d. -f1 | xargs)"
}

# spread NUMBER...: the range of the middle half.
spread() {
    local sorted
    mapfile -t sorted < <(printf '%s\n' "$@" | sort -n)
    (($# == 1)) || echo "[${sorted[$# / 4]} to ${sorted[$# - 1 - $# / 4]}] "
}

# verdict WHAT VALUE RELATION LIMIT UNIT [DETAIL]
verdict() {
    local result=ok
    awk "BEGIN { exit !($2 $3 $4) }" || result=MISSED
    [[ $result == ok ]] || MISSED=$((MISSED + 1))
    printf '%-7s%-52s%10s %-10s (%s %s)  %s\n' "$result" "$1" "$2" "$5" "$3" "$4" "${6:-}"
}

# figure WHAT VALUE UNIT [DETAIL]: one that has no target.
figure() {
    printf '%-7s%-52s%10s %-10s %s\n' '' "$1" "$2" "$3" "${4:-}"
}

quotient() {
    awk -v a="$1" -v b="$2" -v digits="${3:-2}" 'BEGIN { printf "%.*f", digits, a / b }'
}

ratio() {
    # shellcheck disable=SC2046 # a list of numbers
    median $(each_round 'a / b' "$1" "$2")
}

# details A B: the spread of their ratio, and their times.
details() {
    # shellcheck disable=SC2046 # a list of numbers
    echo "$(spread $(each_round 'a / b' "$1" "$2"))$(both_times "$1" "$2")"
}

both_times() {
    echo "$1 $(quotient "${MEDIAN[$1]}" 1000 1) ms, $2 $(quotient "${MEDIAN[$2]}" 1000 1) ms"
}

# times_of WHAT CONTENDER BASE: a ratio that has no target.
times_of() {
    figure "$1" "$(ratio "$2" "$3")" "x $3" "$(details "$2" "$3")"
}

# adds_at_most WHAT CONTENDER BASE COUNT MILLISECONDS: the difference, divided by the count.
adds_at_most() {
    local added
    mapfile -t added < <(each_round "(a - b) / 1000 / $4" "$2" "$3")
    verdict "$1" "$(median "${added[@]}")" '<=' "$5" ms "$(spread "${added[@]}")$(both_times "$2" "$3")"
}

# at_most WHAT CONTENDER BASE LIMIT
at_most() {
    verdict "$1" "$(ratio "$2" "$3")" '<=' "$4" "x $3" "$(details "$2" "$3")"
}

# faster_than WHAT CONTENDER PEER FACTOR
faster_than() {
    verdict "$1: faster than $3" "$(ratio "$3" "$2")" '>=' "$4" x "$(details "$3" "$2")"
}

# peak_megabytes COMMAND...: the largest resident set among it and the processes that it waited for.
peak_megabytes() {
    /usr/bin/time -f %M -o peak.txt "$@" >run.log 2>&1
    quotient "$(tail -n 1 peak.txt)" 976.5625 0
}
