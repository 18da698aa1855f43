#!/bin/bash
# Static functions of one name stay apart in every view, even where one caller calls both.
# shellcheck source=tests/system/reports/lib.sh
source "$(dirname "$0")/lib.sh"
export FXTPROF_QUIET=1 LC_ALL=C

# build FOLDER FLAG...: `helper` allocates 1000 bytes in one/util.c, and leaks 10 in two/util.c.
build() {
    mkdir -p "$1/one" "$1/two"
    echo '#include <stdlib.h>
        static void helper(void) { free(malloc(1000)); }
        void (*one)(void) = helper;' >"$1/one/util.c"
    echo '#include <stdlib.h>
        static void helper(void) { if (!malloc(10) || !malloc(0)) abort(); }
        extern void (*one)(void);
        int main(int argc, char **argv) {
            for (int i = atoi(argv[1]); i > 0; i--) one();
            for (int i = atoi(argv[2]); i > 0; i--) helper();
        }' >"$1/two/util.c"
    gcc -fno-builtin -finstrument-functions "${@:2}" -o "$1/program" "$1"/{one,two}/util.c
}
heap_rows() { columns 1-4 report "$1" --by heap | sort | xargs; }

build old -g
build new -g
build bare
traced old.fxt old/program 300 5
traced new.fxt new/program 300 10
traced bare.fxt bare/program 300 5

assert_equal "--by heap" "helper,10,50,50 helper,300,300000,0" "$(heap_rows old.fxt)"
assert_match "the leak's file" 'two/util.c:2$' "$(columns 4,9 report old.fxt --by heap | grep ^50,)"
assert_equal "without debug information" "$(heap_rows old.fxt)" "$(heap_rows bare.fxt)"
assert_equal "a flame graph of the heap" $'main;helper (one/util.c) 300000\nmain;helper (two/util.c) 50' \
    "$(fxtprof flame old.fxt --by heap --format folded)"
assert_equal "one of time" $'main\nmain;helper (one/util.c)\nmain;helper (two/util.c)' \
    "$(fxtprof flame old.fxt --raw --format folded | sed 's/ [0-9]*$//' | sort)"
fxtprof convert old.fxt -o time.pb.gz --to pprof 2>/dev/null
assert_equal "pprof" 2 "$(gunzip <time.pb.gz | grep -ao 'helper (.../util.c)' | sort -u | wc -l)"

assert_equal "diff, across folders" "helper,300,300,one/util.c helper,5,10,two/util.c" \
    "$(columns 1,5,6,20 diff old.fxt new.fxt --match helper | sort | xargs)"
assert_status 1 fxtprof diff old.fxt new.fxt --fail-above 10% --on calls >/dev/null 2>verdict
assert_match "the verdict" 'calls of helper \(two/util.c\) grew' "$(<verdict)"
assert_equal "diff, where only one has files" "helper,305,310," \
    "$(columns 1,5,6,20 diff bare.fxt new.fxt --match helper)"

need_perfetto
assert_equal "Perfetto's flame graph" $'helper (one/util.c)\t0\nhelper (two/util.c)\t50' "$(sql old.fxt "
    select name, sum(size) from heap_profile_allocation
    join stack_profile_callsite c on c.id = callsite_id
    join stack_profile_frame f on f.id = frame_id group by name")"
