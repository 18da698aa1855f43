#!/bin/bash
# A self time that is mostly the hooks' cost is marked, and has the sampled share beside it.
# shellcheck source=tests/system/reports/lib.sh
source "$(dirname "$0")/lib.sh"

"$BUILD_DIR/tests/tools/example_trace" profile render 1 >app.fxt
assert_equal "rough rows" $'render,false\npeek,false\nparse,true\nmain,false' "$(columns 1,16 report app.fxt)"
assert_match "the mark" 'parse \[rough\].*mostly correction' "$(fxtprof report app.fxt --by function)"
assert_no_match "a column without samples" sampled "$(fxtprof report app.fxt --by function)"
assert_no_match "raw times" rough "$(fxtprof report app.fxt --by function --raw)"

# Each call of empty() is all hooks, and so is the time between them.
cat >empty.c <<'END'
__attribute__((noinline)) void empty(void) {}
__attribute__((noinline)) void calls_empty(void) { for (int i = 0; i < 10000; i++) empty(); }
__attribute__((noinline, no_instrument_function)) void untraced(void) { for (volatile int i = 0; i < 1000000; i++); }
__attribute__((noinline)) void works(void) { untraced(); }
int main(void) { for (int i = 0; i < 200; i++) { calls_empty(); works(); } }
END
instrumented empty empty.c
FXTPROF_MUTE=off FXTPROF_BUDGET=10k traced run.fxt ./empty
rows=$(columns 1 report run.fxt --by cpu)
[[ -n $rows ]] || skip_rest kernel "sampled shares: no samples"
assert_measured "the sampled share of a function and of what it calls untraced" 70 100 \
    "$(columns 17 report run.fxt --match works | cut -d. -f1)"
if columns 16 report run.fxt | grep true >/dev/null; then
    assert_match "the column" 'share +sampled +self' "$(fxtprof report run.fxt --by function)"
fi
