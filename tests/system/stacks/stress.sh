#!/bin/bash
# stress.sh [RUNS [KILLS [FIRST_SEED]]]: seeded runs whose calls are known in advance, then runs that
# are killed at a random moment. The seed also picks the build, the launcher and the buffer's size.
# Unlike the other tests, it keeps the FXTPROF_ settings that it is given.
mapfile -t GIVEN < <(env | grep '^FXTPROF_')
# shellcheck source=tests/matrix.sh
source "$(dirname "$0")/../../matrix.sh"

if is_emulated; then skip_part emulator "forks among the random actions"; fi
RUNS=${1:-24} KILLS=${2:-8} FIRST_SEED=${3:-1}
BUILDS=()
TRACE=run.fxt
BUFFERS=(32KiB 256KiB 4MiB)

build() {
    BUILDS+=("./stress-$COMPILER$OPTIMIZE")
    instrumented "${BUILDS[-1]}" "$PROGRAMS/stacks/stress.c"
}
each_build build
for name in plugin_a plugin_b; do
    instrumented $name.so "$PROGRAMS/stacks/stress_plugin.c" -shared -fPIC -DNAME=$name
done

# run SEED [kill]
run() {
    local setting LAUNCHER=${LAUNCHERS[$1 / 4 % ${#LAUNCHERS[@]}]}
    export FXTPROF_BUFFER=${BUFFERS[$1 % 3]}
    for setting in "${GIVEN[@]}"; do export "${setting%%=*}=${setting#*=}"; done
    launch "$TRACE" "${BUILDS[$1 % ${#BUILDS[@]}]}" "$@"
}

# counts_agree COUNTS SLACK: the trace has each function's count, and at most SLACK more. A function
# that was muted may have fewer.
counts_agree() {
    [[ -s $TRACE ]] && fxtprof report "$TRACE" --format csv 2>report.err | without_startup_code >report.csv ||
        return 1
    echo -n "$1" | awk -F, -v slack="$2" '
        FILENAME != "report.csv" { made[$1] = $2; next }
        FNR == 1 { for (i = 1; i <= NF; i++) if ($i == "muted") muted_column = i; next }
        { seen[$1] += $2; made[$1] += 0; muted[$1] = muted_column && $muted_column ~ /^(1|yes|true)/ }
        END {
            for (name in made)
                if (seen[name] > made[name] + slack || (seen[name] < made[name] && !muted[name]))
                    exit 1
        }' - report.csv && ! grep -qE 'lost|dropped' report.err
}

disagree() {
    fail "seed $seed: $1"$'\n'"$2"$'\n'"$(cut -d, -f1,2 report.csv; cat report.err messages)"
}

for ((seed = FIRST_SEED; seed < FIRST_SEED + RUNS; seed++)); do
    planned=$(run $seed 2>messages) || fail "seed $seed: status $?: $planned $(<messages)"
    counts_agree "$planned" 0 || disagree "the trace differs from the plan" "$planned"
done

# Each thread may die between a call's hook and its entry in the log. The trace is complete a moment
# after the last process has gone.
for ((seed = FIRST_SEED; seed < FIRST_SEED + KILLS; seed++)); do
    # A name of its own, since the run before may yet replace its trace when its last child ends.
    rm -f killed-*.fxt
    TRACE=killed-$seed.fxt
    status=0
    output=$({ run $seed kill; } 2>messages) || status=$?
    assert_equal "seed $seed: status and output" "137 " "$status $output"
    logged=$("${BUILDS[0]}" log)
    (wait_until counts_agree "$logged" 20) || disagree "the trace lacks logged calls" "$logged"
done
echo "$RUNS runs and $KILLS kills from seed $FIRST_SEED: all counts agree"
