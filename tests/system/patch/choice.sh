#!/bin/bash
# Which functions PATCH chooses, which of them are muted, and how they are named.
# shellcheck source=tests/system/patch/lib.sh
source "$(dirname "$0")/lib.sh"
need_x86_64

build libchoice.so choice_library.c -shared -fPIC -fno-toplevel-reorder -Wl,--build-id
build choice choice.c -L. -lchoice -Wl,-rpath,"$PWD"
IN_PROGRAM="main 1, parse_body 2, parse_header 1, render 3"
EVERYTHING="check 2, check [part] 1, library_entry 1, library_helper 2, $IN_PROGRAM"

# assert_chooses PATTERNS COUNTS
assert_chooses() {
    record -P "$1" ./choice
    assert_equal "the calls for $1" "$2" "$(counts t.fxt)"
    assert_no_match "the exit message for $1" warning "$MESSAGES"
}

echo "== patterns"
assert_chooses auto "$EVERYTHING"
assert_chooses 'parse_*' "parse_body 2, parse_header 1"
assert_chooses render,library_helper "library_helper 2, render 3"
assert_chooses '__old_r*' "render 3"
assert_chooses check "check 2, check [part] 1"
assert_chooses 'module:libchoice.so' "library_entry 1, library_helper 2"
assert_chooses 'file:choice_library.c' "library_entry 1, library_helper 2"
echo parse_header >list
assert_chooses @list "parse_header 1"

record -P 'render,no_such_*,module:ld-linux*,module:libfxtprof*' ./choice
assert_equal "the calls beside patterns that match nothing" "render 3" "$(counts t.fxt)"
assert_match "patterns that match nothing" \
    "no function matches the PATCH patterns 'no_such_\*', 'module:ld-linux\*', 'module:libfxtprof\*'" "$MESSAGES"
assert_match "a missing file" missing "$(assert_status 2 fxtprof record -P @missing ./choice 2>&1)"

echo "== with filters"
record -P auto --only library_entry --exclude library_helper ./choice
assert_equal "the calls" "library_entry 1" "$(counts t.fxt)"

echo "== under the preload, and in a session"
FXTPROF_PATCH=auto traced preloaded.fxt ./choice 2>messages
assert_equal "the calls under the preload" "$EVERYTHING" "$(counts preloaded.fxt)"
session=choice-$$
fxtprof session init "$session" -P 'parse_*' --output session.fxt
at_exit "timeout 10 fxtprof session terminate $session >/dev/null 2>&1"
fxtprof session start "$session"
for _ in 1 2; do FXTPROF_SESSION=$session LD_PRELOAD=$LIBRARY ./choice; done
fxtprof session terminate "$session"
assert_equal "the calls in a session" "parse_body 4, parse_header 2" "$(counts session.fxt)"

# assert_mutes NAMES OPTION...: with these thresholds, the number of calls alone decides.
assert_mutes() {
    record --mute-below 1s --mute-calls 1000 --buffer 64KiB "${@:2}" ./choice 300
    assert_equal "muted with ${*:2}" "$1" "$(rows t.fxt function 'select(.muted) | .function')"
}

echo "== muting"
assert_mutes "tiny_one, tiny_two" -P auto
assert_mutes "" -P auto --mute off
assert_equal "the calls with MUTE=off" 300000 "$(calls_of t.fxt tiny_one)"
assert_mutes "" -P 'tiny_*'
assert_mutes "tiny_one, tiny_two" -P 'tiny_*' --mute auto
assert_mutes tiny_two -P auto,tiny_one
assert_equal "the calls of a function that is named" 300000 "$(calls_of t.fxt tiny_one)"
record -P auto,tiny_one --mode circular --mute-below 1s --mute-calls 1000 ./choice 1000
assert_equal "a ring's last calls" tiny_one \
    "$(fxtprof tree t.fxt --replay --top 0 | grep -o 'tiny_[a-z]*' | tail -n 100 | sort -u)"

echo "== a split part is one frame of a stack"
record -P auto ./choice
assert_equal "the stack" "main;check;check" \
    "$(rows t.fxt heap-stack 'select(.bytes == 4321) | .stack | gsub(" \\([^)]*\\)"; "")')"

echo "== a stripped library"
offset=$(nm libchoice.so | sed -n 's/^0*\(.*\) t library_helper$/\1/p')
mkdir symbols
cp libchoice.so symbols
strip libchoice.so
assert_chooses 'module:libchoice.so' "libchoice.so+0x$offset 2, library_entry 1"
fxtprof symbolize t.fxt --debug-dir symbols -o named.fxt 2>messages
assert_equal "the calls, symbolized" "library_entry 1, library_helper 2" "$(counts named.fxt)"
assert_chooses 'library_*' "library_entry 1"

# Written assembly may have one symbol over several functions.
gcc -O2 -fPIC -fno-toplevel-reorder -S -o wide.s "$PROGRAMS/patch/choice_library.c"
sed -i '/\.size\tlibrary_entry/d; s/\.size\tlibrary_helper.*/&\n.size library_entry, .-library_entry/' wide.s
gcc -shared -o libchoice.so wide.s
offset=$(nm libchoice.so | sed -n 's/^0*\(.*\) t library_helper$/\1/p')
strip libchoice.so
assert_chooses 'module:libchoice.so' "libchoice.so+0x$offset 2, library_entry 1"
