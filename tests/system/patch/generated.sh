#!/bin/bash
# Random programs give the same results patched and not, and the trace has each of their calls in
# its place. Each seed gives a program, and the way in which it is built.
#     FIRST_SEED=100 SEEDS=500 bash tests/system/patch/generated.sh
# shellcheck source=tests/matrix.sh
source "$(dirname "$0")/../../matrix.sh"

need "${COMPILERS[@]}" nm strip
if is_x86_64 && ! grep -q '^#define HAVE_ZYDIS' "$BUILD_DIR/config.h"; then
    skip package "this build has no Zydis"
fi

# The lengths have no common factor, with each other or with the number of compilers.
levels=(-O2 -O0 -O3 -Os -O1)
placements=("-fPIE -pie" "-fno-PIE -no-pie" "-fPIC -fno-plt -pie")
if is_x86_64; then
    options=("" -fcf-protection -march=native -fno-omit-frame-pointer -fstack-protector-all
        "-fcf-protection -falign-functions=1" -ffunction-sections)
else
    options=("" -mbranch-protection=standard -fomit-frame-pointer -fstack-protector-all
        -mbranch-protection=bti -falign-functions=4 -mbranch-protection=pac-ret+leaf)
fi

# The trace names a function of a stripped program by its address.
with_names() {
    awk 'NR == FNR { sub(/^0*/, "", $1); sub(/\.localalias$/, "", $3); name["stripped+0x" $1] = $3; next }
        { print ($1 in name ? name[$1] : $1), $2, $3 }' <(nm program) FS=, -
}

# Prints what the program has counted in the patched functions, as the trace has it.
counts_in_trace() {
    fxtprof tree run.fxt --format csv | with_names | awk 'NR == FNR {
        if (FNR == 1) next
        caller[$2] = $1
        count[$1] += $3
        if ($1 ~ /^probe_/) count[caller[$2 - 1] ">" $1] += $3
        next
    } { print $1, count[$1] + 0 }' - expected
}

check_counts() {
    fxtprof report run.fxt --by unpatched --format csv | tail -n +2 | with_names >alone
    assert_between "functions left alone ($1)" 0 40 "$(wc -l <alone)"
    awk 'FILENAME == "alone" { alone[$1]; next }
        { name = $1; sub(/>.*/, "", name) }
        FNR > 1 && !(name in alone)' alone plain.out >expected
    assert_equal "counts ($1)" "$(<expected)" "$(counts_in_trace)"
}

check_seed() {
    local seed=$1 program=program flags
    read -ra flags <<<"${COMPILERS[seed % ${#COMPILERS[@]}]} ${levels[seed % 5]} \
        ${placements[seed % 3]} ${options[seed % 7]}"
    if ((seed / 2 % 2)); then program=stripped; fi
    local build="seed $seed: ${flags[*]}, $program"

    echo "== $build" >&2
    "$BUILD_DIR/tests/tools/random_program" "$seed" >program.c
    "${flags[@]}" -w -Wno-psabi -I"$PROGRAMS/patch" -o program program.c
    strip -o stripped program
    "$BUILD_DIR/tests/tools/check_plan" $program >/dev/null

    FXTPROF_PATCH=auto FXTPROF_MUTE=off LAUNCHER=record assert_succeeds run.fxt ./$program 200
    echo "$OUTPUT" >plain.out
    check_counts "$build"

    FXTPROF_PATCH=auto LAUNCHER=record assert_succeeds run.fxt ./$program 15000
    assert_match "muting ($build)" "tiny functions were muted" "$MESSAGES"
}

if is_emulated; then : "${SEEDS:=3}"; fi
for ((seed = ${FIRST_SEED:-0}; seed < ${FIRST_SEED:-0} + ${SEEDS:-14}; seed++)); do
    check_seed $seed
done
