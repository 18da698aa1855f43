#!/bin/bash
# Every slice, arrow, counter value and thread state that Perfetto sees in a cut was in the whole
# trace. SEEDS chooses other random traces.
# shellcheck source=tests/system/files/lib.sh
source "$(dirname "$0")/lib.sh"
# shellcheck source=tests/perfetto/lib.sh
source "$SOURCE_DIR/tests/perfetto/lib.sh"
need python3
need_perfetto

declare -A whole_of range_of

# cut_from WHOLE OPTION...: the times in $range, if any, are added to the options.
cut_from() {
    local part="part ${*//\*/+}${range:+ $range}.fxt" from to times=()
    if [[ -n ${range:-} ]]; then
        read -r from to <<<"$range"
        times=(--absolute --from "${from}ns" --to "${to}ns")
    fi
    fxtprof cut "$@" "${times[@]}" -o "$part" 2>said
    assert_no_match "what cut says of $part" 'could be repaired' "$(<said)"
    fxtprof check "$part" >verdict || fail "$(<verdict)"
    whole_of[$part]=$1
    range_of[$part]=${range:-}
}

wholes=(recorded.fxt)
record_arrows recorded.fxt
cut_from recorded.fxt --budget 60
cut_from recorded.fxt --function work --function post_job

for seed in ${SEEDS:-1 2}; do
    RANDOM=$seed
    whole=random-$seed.fxt
    wholes+=("$whole")
    random_trace faulty.fxt "$seed"
    fxtprof cut faulty.fxt --budget all -o "$whole" 2>/dev/null
    # The times of events are the ones at which clipping can go wrong.
    mapfile -t times < <(fxtprof dump "$whole" | awk '$2 ~ /^flow/ { print substr($3, 6) }' | sort -nu)
    third=$((${#times[@]} / 3))
    middle="${times[RANDOM % third]} ${times[2 * third + RANDOM % third]}"
    cut_from "$whole" --budget $((50 + RANDOM % 500))
    cut_from "$whole" --thread "10$((RANDOM % 3))" --thread 200 --thread 201
    cut_from "$whole" --function 'call*'
    range=$middle cut_from "$whole"
    range=$middle cut_from "$whole" --process 100 --budget $((30 + RANDOM % 200))
done

views "${wholes[@]}" "${!whole_of[@]}"
for part in "${!whole_of[@]}"; do
    # shellcheck disable=SC2086 # two words or none
    assert_invents_nothing "${whole_of[$part]}" "$part" ${range_of[$part]}
done
for kind in slice arrow counter state; do
    assert_between "rows of the kind $kind that were compared" 30 10000000 "$(cat part*.rows | matching -c "^$kind")"
done
