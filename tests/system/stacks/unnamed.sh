#!/bin/bash
# A thread that the program did not name goes by its start function.
# shellcheck source=tests/matrix.sh
source "$(dirname "$0")/../../matrix.sh"
NAMES="c11_worker chosen posix_worker standard_library_worker unnamed"

threads_in() {
    fxtprof report "$1" --by thread --format csv | tail -n +2 | cut -d, -f1 | LC_ALL=C sort | xargs
}

instrumented unnamed "$PROGRAMS/stacks/unnamed.cpp" -fno-instrument-functions
launch plain.fxt ./unnamed
assert_equal "without calls" "c11_worker chosen posix_worker unnamed unnamed" "$(threads_in plain.fxt)"

instrumented unnamed "$PROGRAMS/stacks/unnamed.cpp"
for budget in 100k all; do
    FXTPROF_BUDGET=$budget launch $budget.fxt ./unnamed
    assert_equal "with BUDGET=$budget" "$NAMES" "$(threads_in $budget.fxt)"
done

instrumented server "$SOURCE_DIR/examples/server.c" -I"$SOURCE_DIR/libprofile"
FXTPROF_MODE=circular FXTPROF_BUFFER=32KiB launch ring.fxt ./server >/dev/null
assert_equal "once a ring has lost the starts" "serve serve server" "$(threads_in ring.fxt 2>/dev/null)"

need_perfetto
for budget in 100k all; do
    assert_equal "Perfetto's names with BUDGET=$budget" "$NAMES" \
        "$(sql $budget.fxt "select name from thread where tid > 0 and name is not null order by 1" | xargs)"
done
