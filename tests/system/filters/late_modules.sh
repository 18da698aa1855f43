#!/bin/bash
# A library that was linked without the C start-up files is not announced when it is loaded, and no
# library is if the program defines __gmon_start__. The filters apply from their first call.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../../lib.sh"

plugin() {
    instrumented "$1.so" "$PROGRAMS/processes/loading_plugin.c" -shared -fPIC "-DNAME=$1" "${@:2}"
}

# expect PATHS SETTING: both programs load two libraries, the second at the address of the first.
expect() {
    local -x "FXTPROF_$2"
    local paths
    traced bare.fxt ./host ./first_bare.so ./second_bare.so >/dev/null 2>messages
    traced own.fxt ./own_gmon_start ./first.so ./second.so >/dev/null 2>>messages
    for trace in bare.fxt own.fxt; do
        paths=$(profile_paths "$trace" | sed 's/_bare//' |
            awk '{ n[$1] += $2 } END { for (path in n) print path, n[path] }' | LC_ALL=C sort | xargs)
        assert_equal "$2 in $trace" "$1" "$paths"
    done
    if grep 'no function matches' messages; then fail "$2 was not resolved"; fi
}

plugin first
plugin second
plugin first_bare -nostartfiles
plugin second_bare -nostartfiles
instrumented host "$PROGRAMS/processes/loading.c" -ldl
instrumented own_gmon_start "$PROGRAMS/processes/loading.c" -DOWN_GMON_START -rdynamic -ldl

expect "main 1 main>visit 2 main>visit>first 1 main>visit>second 1" EXCLUDE=enter
expect "main 1 main>visit 2 main>visit>enter 2 main>visit>enter>first 1" 'EXCLUDE=second*'
expect "main 1 main>visit 2 main>visit>enter 1 main>visit>enter>second 1" 'EXCLUDE=module:first*'
expect "second 1" 'ONLY=second*'

# A bare library's constructor runs while the one that needs it is mapped but not yet announced.
echo '__attribute__((constructor)) void early(void) {}' >early.c
instrumented libearly.so early.c -shared -fPIC -nostartfiles
plugin needy -Wl,--no-as-needed "$PWD/libearly.so"
ln -s needy.so link.so
FXTPROF_EXCLUDE=module:link.so traced link.fxt ./host "$PWD/link.so" >/dev/null
assert_equal "a module that is named by a link" "main 1 main>visit 1 main>visit>early 1" \
    "$(profile_paths link.fxt | xargs)"

FXTPROF_MODE=circular FXTPROF_TRIGGER='second_bare>1ns' \
    traced slow.fxt ./host ./first_bare.so ./second_bare.so >/dev/null
wait_until test -f slow.1.fxt
fxtprof report slow.1.fxt >report.txt
grep -q 'taken for second_bare' report.txt || fail "the snapshot does not name its trigger"
