#!/bin/bash
# A stripped program's samples group by function, and `symbolize` names them later.
# shellcheck source=tests/system/cpu/lib.sh
source "$(dirname "$0")/lib.sh"
need_perf
build shares shares.c
mkdir debug
objcopy --only-keep-debug shares debug/shares.debug
strip shares -o bare

# name_of FUNCTION: as the stripped program has it.
name_of() {
    nm shares | awk -v name="$1" '$3 == name { sub(/^0*/, "", $1); print "bare+0x" $1 }'
}

# samples_of TRACE FUNCTION self|total
samples_of() {
    fxtprof report "$1" --by cpu --format json |
        jq --arg name "$2" ".rows[] | select(.function == \$name) | .$3_samples"
}

record ./bare flat 400
assert_measured "the share of half" 35 60 "$(share_of "$(name_of half)" self)"
assert_match "the hint" 'fxtprof symbolize' "$(fxtprof report t.fxt --by cpu)"

if can_patch "the names of patched calls"; then
    fxtprof record -P auto --mute off -o patched.fxt ./bare flat 100
    assert_equal "a patched call has the same name" 4 "$(calls_of patched.fxt "$(name_of half)")"
fi

fxtprof symbolize t.fxt --debug-dir debug --partial -o named.fxt
fxtprof check named.fxt
assert_equal "the CPU time" "$(sampled_ms)" "$(sampled_ms named.fxt)"
for function in half third fifth flat; do
    assert_equal "the samples in $function" "$(samples_of t.fxt "$(name_of $function)" total)" \
        "$(samples_of named.fxt $function total)"
done
assert_measured "the inlined function's share" 10 30 "$(share_of inlined_fifth self named.fxt)"
