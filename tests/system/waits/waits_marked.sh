#!/bin/bash
# A report that is made from the timeline counts the same waits as the stored profile does.
# shellcheck source=tests/system/waits/lib.sh
source "$(dirname "$0")/lib.sh"

# assert_same_waits TRACE
assert_same_waits() {
    fxtprof cut "$1" --absolute --from 1ns -o events.fxt 2>/dev/null
    assert_equal "the waits of $1" "$(lock_rows "$1" lock 1 lock kind call waits wait_ns)" \
        "$(lock_rows events.fxt lock 1 lock kind call waits wait_ns)"
}

instrumented marked "$PROGRAMS/waits/marked.c" -I"$SOURCE_DIR/libprofile"
traced marked.fxt ./marked
assert_same_waits marked.fxt
assert_match "the waits for the read-write lock" 'table_lock 3' "$(lock_rows events.fxt lock 1 lock waits)"
for mark in rwlock_rdlock:contention cond_wait:condition join:none; do
    assert_match "the mark" "name=\"pthread_${mark%:*}\"[^}]*\"wait\": \"${mark#*:}\"" "$(fxtprof dump marked.fxt)"
done

# Release 0.1 marked no waits.
for trace in "$SOURCE_DIR"/tests/traces/1/{all,budgeted}.fxt; do assert_same_waits "$trace"; done
