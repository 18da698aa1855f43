#!/bin/bash
# No hook takes more than 1 KiB of the program's stack, on its first call or on a slow path.
# shellcheck source=tests/matrix.sh
source "$(dirname "$0")/../../matrix.sh"

gcc -O2 -U_FORTIFY_SOURCE -shared -fPIC -Wl,-z,now -o libmock.so "$PROGRAMS/survival/mock_syslog.c"
instrumented stack_use "$PROGRAMS/survival/stack_use.c" -I"$SOURCE_DIR/libprofile" -U_FORTIFY_SOURCE \
    -Wl,-z,now -lstdc++ -L. -lmock -Wl,-rpath,"$PWD"
export LD_BIND_NOW=1 # or the loader would take more than any hook
./stack_use >untraced

limit=1024
if has_oldest_toolchain; then limit=1408; fi # gcc 8 makes larger frames

check() {
    launch run.fxt ./stack_use >traced 2>messages || fail "$(<traced) $(<messages)"
    assert_equal "the hooks that were measured" "$(cut -d' ' -f1 untraced)" "$(cut -d' ' -f1 traced)"
    paste untraced traced | awk '{ print $1, $4 - $2 }' >added
    sort -k2nr added | awk '{ printf "%s %s, ", $1, $2 } END { print "" }' >&2
    # FXTPROF_LOG is a call of printf that the program asked for.
    assert_equal "hooks that take more than $limit bytes" "" \
        "$(awk -v limit="$limit" '$2 > limit && $1 != "log"' added)"
    assert_between "what the hook of a lock takes" 16 "$limit" "$(awk '$1 == "barrier" { print $2 }' added)"
}

FXTPROF_BUFFER=32KiB check
# Without the category of threads, each thread gets its writer in the hook that is measured.
FXTPROF_CATEGORIES=function,heap,lock,io,log,test FXTPROF_EXCLUDE=instrumented \
    FXTPROF_HEAP_SAMPLE=64 check
FXTPROF_BUFFER=32KiB FXTPROF_MODE=circular FXTPROF_ARGS=instrumented check
FXTPROF_MUTE=auto FXTPROF_MUTE_CALLS=50 check
FXTPROF_MODE=circular FXTPROF_BUFFER=32KiB FXTPROF_TRIGGER='instrumented>1ns' check
