#!/bin/bash
# perf samples the same run of real programs. Every function over 5% must be within 3 points.
# shellcheck source=tests/system/cpu/lib.sh
source "$(dirname "$0")/lib.sh"
need perf /usr/bin/python3
[[ -f /usr/share/duktape/duktape.c ]] || skip package "duktape-dev is not installed"
need_perf
export FXTPROF_CATEGORIES=cpu FXTPROF_SAMPLE=2kHz

# compare NAME COMMAND...: perf knows no inlined function here, and names a stripped one by address.
compare() {
    perf record -q -N -e cpu-clock:u -F 1999 -o perf.data -- fxtprof record -q -o t.fxt "${@:2}" >/dev/null
    perf report -i perf.data --comm "$1" --sort sym --stdio -n -t , 2>/dev/null |
        awk -F, '/^[^#]/ { sub(/^\[.\] /, "", $3); sub(/ +$/, "", $3); print $2 + 0, $3 }' >theirs
    fxtprof report t.fxt --by cpu --top 0 --format json |
        jq -r '.rows[] | select(.function != "[kernel]") | "\(.self_samples) \(.function)"' >ours
    awk '{ count[FILENAME, $2] += $1; total[FILENAME] += $1 } $2 !~ /0x|^\[/ { names[$2] } END {
        for (name in names) {
            ours = 100 * count["ours", name] / total["ours"]
            theirs = 100 * count["theirs", name] / total["theirs"]
            if (ours > 5 || theirs > 5)
                printf "%s %.1f %.1f%s\n", name, ours, theirs, (ours - theirs > 3 || theirs - ours > 3) ? " differs" : ""
        }
    }' ours theirs | tee shares >&2
    assert_measured "functions over 5% in $1" 1 20 "$(wc -l <shares)"
    assert_measured "shares that differ in $1" 0 0 "$(matching -c differs shares)"
    assert_measured "the share of $1 that is not unwound to its root" 0 1 "$(share_of '[more frames]' total)"
}

gcc -O1 -fno-inline-functions -o script "$WORKLOADS/script.c" -I/usr/share/duktape \
    /usr/share/duktape/duktape.c -lm
compare script ./script 1200
compare python3 /usr/bin/python3 "$WORKLOADS/loop.py" 12000000
