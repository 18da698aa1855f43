#!/bin/bash
# Async operations and flows of different processes or categories are unrelated, whatever their ids.
# shellcheck source=tests/system/annotations/lib.sh
source "$(dirname "$0")/lib.sh"
need_perfetto

# Without hooks no call encloses a flow's end, so each has a slice of its own.
instrumented ids "$PROGRAMS/annotations/annotation_ids.c" -fno-instrument-functions

for budget in 2M all; do
    FXTPROF_QUIET=1 FXTPROF_BUDGET=$budget traced ids.fxt ./ids
    assert_equal "what Perfetto shows with BUDGET=$budget" "request 1, depth 0, on request parent-parent
request 1, depth 0, on request child-child
read 7, depth 0, on read
send 7, depth 0, on send
seek 7, depth 1, on read
write 7, depth 0, on write
parent from 1 -> parent to 1
child from 1 -> child to 1
db from 7 -> db to 7
other from 7 -> other to 7" "$(answers ids.fxt \
        "select slice.name || ' ' || extract_arg(arg_set_id, 'async_id') || ', depth ' || depth ||
            ', on ' || track.name || coalesce(' ' || extract_arg(arg_set_id, 'by') || '-' ||
                extract_arg(arg_set_id, 'ended_by'), '')
        from slice join track on track.id = track_id
        where track_id not in (select id from thread_track) order by ts" \
        "select a.name || ' ' || extract_arg(a.arg_set_id, 'flow_id') || ' -> ' ||
            b.name || ' ' || extract_arg(b.arg_set_id, 'flow_id')
        from flow join slice a on slice_out = a.id join slice b on slice_in = b.id
        where a.category != 'thread' order by a.ts")"
done
