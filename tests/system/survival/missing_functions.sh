#!/bin/bash
# A hook works even where glibc lacks the function behind it, as the oldest toolchain's does.
# shellcheck source=tests/matrix.sh
source "$(dirname "$0")/../../matrix.sh"
need jq

instrumented missing_functions "$PROGRAMS/survival/missing_functions.c"
assert_succeeds run.fxt ./missing_functions
assert_equal "the waits that took a clock" 14 \
    "$(fxtprof report run.fxt --by lock --format json | jq '[.rows[].waits] | add - 1')"
