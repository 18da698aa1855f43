#!/bin/bash
# A program that cannot be traced still leaves a valid trace, and a line that says what to change.
# shellcheck source=tests/system/processes/lib.sh
source "$(dirname "$0")/lib.sh"

check() {
    assert_succeeds plain.fxt ./plain
    assert_match "advice" "compile with -finstrument-functions" "$MESSAGES"
    assert_unharmed child.fxt sh -c './static; ./plain'
    assert_loss child.fxt "runs of static were not traced: it is statically linked"
}

build_then_check() {
    "$COMPILER" "$OPTIMIZE" -o plain "$PROGRAMS/processes/waiting.c"
    instrumented static "$PROGRAMS/processes/waiting.c" -static
    each_launcher check
}

exec </dev/null
each_build build_then_check

LAUNCHER=record
assert_unharmed static.fxt ./static
assert_loss static.fxt "runs of static were not traced: it is statically linked; link it dynamically"
need_perfetto
assert_equal "what Perfetto shows" $'static\tit is statically linked; link it dynamically' \
    "$(sql static.fxt "$WITH_THREAD_SLICE
        select process_name, extract_arg(arg_set_id, 'cause') from thread_slice
        where name = 'untraced'")"

if can_set_user_id "a set-user-id program"; then
    chown nobody plain
    chmod u+s plain
    assert_unharmed setuid.fxt ./plain
    assert_loss setuid.fxt "runs of plain were not traced: it is set-user-id"
fi
