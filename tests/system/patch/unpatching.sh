#!/bin/bash
# Muting gives functions their own code back while threads run it, and leaves the mapping as it was.
# shellcheck source=tests/system/patch/lib.sh
source "$(dirname "$0")/lib.sh"
export FXTPROF_PATCH='main,run_round,hot_*' FXTPROF_MUTE=auto FXTPROF_MUTE_CALLS=1000
# An emulator's calls are not tiny.
if is_emulated; then export FXTPROF_MUTE_BELOW=1ms; fi

muted() {
    rows t.fxt function 'select(.muted) | .function'
}

build unpatching unpatching.c
record ./unpatching threads
assert_match "the code" "^5 patched, then 0 in r-xp" "$OUTPUT"
assert_equal "the muted functions" "hot_first_call, hot_leaf, hot_loop, hot_switch, hot_tail_call" "$(muted)"
end_if_emulated "forks among threads, and the program's own mappings"
release=$(uname -r)
printf '5.13\n%s\n' "$release" | sort -VC || skip_rest kernel "the mappings: Linux is older than 5.13"

need clang
for COMPILER in gcc clang; do
    for flags in '-O1 -falign-functions=16' -O3 '-O2 -fcf-protection -fno-pie -no-pie'; do
        # shellcheck disable=SC2086 # several flags
        build unpatching unpatching.c $flags
        record ./unpatching forks
        assert_equal "the code, with $COMPILER $flags" "5 patched, then 0 in r-xp unpatching" "$OUTPUT"
    done
done

echo "== a function that is excluded is never patched"
FXTPROF_EXCLUDE=hot_leaf,hot_loop record ./unpatching threads
assert_equal "the code" "3 patched, then 0 in r-xp unpatching" "$OUTPUT"

echo "== a file that is gone"
cp unpatching doomed
record ./doomed deleted
assert_equal "the code" "5 patched, then 0 in r-xp doomed (deleted)" "$OUTPUT"

echo "== code that the program has made writable, or has sealed"
record ./unpatching writable
assert_equal "the code" "5 patched, then 5 in rwxp unpatching" "$OUTPUT"
assert_match "the report" "muted functions stayed patched" "$(fxtprof report t.fxt)"
status=0
./unpatching sealed >/dev/null || status=$?
((status != 77)) || skip_rest kernel "sealed code: there is no mseal"
record ./unpatching sealed
assert_equal "the code" "5 patched, then 5 in r-xp unpatching" "$OUTPUT"
assert_match "the report" "muted functions stayed patched" "$(fxtprof report t.fxt)"
