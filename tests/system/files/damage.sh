#!/bin/bash
# Whenever Perfetto reports an error or a loss in a damaged recording, check finds a problem. Both
# accept what cut makes of it. SEEDS chooses other damage.
# shellcheck source=tests/system/files/lib.sh
source "$(dirname "$0")/lib.sh"
# shellcheck source=tests/perfetto/lib.sh
source "$SOURCE_DIR/tests/perfetto/lib.sh"
need python3
need_perfetto

read -ra seeds <<<"${SEEDS:-$(echo {1..20})}"
record_arrows recorded.fxt
"$SOURCE_DIR/tests/tools/damage.py" recorded.fxt "${seeds[@]}"

passed=() judged=() faulty=0
for seed in "${seeds[@]}"; do
    if fxtprof check "damaged-$seed.fxt" >/dev/null 2>&1; then
        passed+=("damaged-$seed.fxt")
        continue
    fi
    faulty=$((faulty + 1))
    if ! fxtprof cut "damaged-$seed.fxt" --budget all -o "mended-$seed.fxt" 2>said; then
        assert_match "why cut fails with seed $seed" 'is not an FXT trace' "$(<said)"
        continue
    fi
    fxtprof check --all "mended-$seed.fxt" >verdict || (($? == 1))
    assert_equal "what is left with seed $seed" "" "$(matching -E 'offset [0-9]+: ' verdict | matching -vE ': (loss|warning): ')"
    judged+=("mended-$seed.fxt")
done
assert_between "traces with a problem" $((${#seeds[@]} / 4)) $((${#seeds[@]} - 1)) "$faulty"

views "${passed[@]}" "${judged[@]}"
assert_equal "Perfetto's problems" "" "$(matching -aH ^problem ./*.rows)"
