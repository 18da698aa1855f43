#!/bin/bash
# Flame graphs: folded stacks, the SVG in a real browser, and Perfetto's own graph of the heap.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../../lib.sh"
need python3

example() { "$BUILD_DIR/tests/tools/example_trace" profile "$@"; }
folded() { fxtprof flame --format folded "$@" 2>/dev/null; }

example 'ren;der' 1 >app.fxt
assert_equal "corrected time" "main 4997790
main;parse 9999000
main;parse;peek 42000000
main;ren:der 44979900
main;ren:der;peek 990000" "$(folded app.fxt)"
assert_equal "raw time of one function" "parse 32000000
parse;peek 52000000" "$(folded app.fxt --raw --function parse)"
assert_equal "waits" "main;parse;std::mutex::lock();pthread_mutex_lock;cache_lock 14000000
main;ren:der;pthread_mutex_lock;cache_lock 6000000" "$(folded app.fxt --by lock)"
assert_equal "leaks" "main;ren:der 25000
main;ren:der;parse 100" "$(folded app.fxt --by leaked)"

example $'\e[2J\xff\xef\xbf\xbf]]></text>&' 1 partial >odd.fxt
fxtprof flame odd.fxt --by heap -o odd.svg
text=$(python3 -c 'import xml.etree.ElementTree as t; print(*t.parse("odd.svg").getroot().itertext())')
assert_match "a name stays text" '\\x1b\[2J\\xff\\uffff]]></text>&' "$text"
assert_match "caveats" 'estimates.*window' "$text"

"$BUILD_DIR/tests/tools/example_trace" events </dev/null >empty.fxt
assert_status 1 fxtprof flame empty.fxt -o empty.svg
[[ ! -e empty.svg ]] || fail "a failure left a file behind"

need_perfetto
# The first snapshot is the peak. The second frees that, and has all that was allocated.
assert_equal "Perfetto's heap profile" $'1060000000\tparse\t60000\t60000
1060000000\tren;der\t20000\t20000
1145000000\tparse\t100\t100000
1145000000\tren;der\t25000\t30000' "$(sql app.fxt "
    select snapshot.ts, f.name, sum(size), sum(iif(a.ts = snapshot.ts, max(size, 0), 0))
    from (select distinct ts from heap_profile_allocation) snapshot
    join heap_profile_allocation a on a.ts <= snapshot.ts
    join stack_profile_callsite c on c.id = a.callsite_id
    join stack_profile_frame f on f.id = c.frame_id group by 1, 2")"

"$BUILD_DIR/tests/tools/example_trace" recursion 1000 >deep.fxt
assert_equal "stacks too deep to draw keep their bytes" $'20000\n-10000' \
    "$(sql deep.fxt 'select sum(size) from heap_profile_allocation group by ts')"

need_browser
name='<script>throw 1</script>operator[('
example "$name" 1 >app.fxt
fxtprof flame app.fxt -o app.svg
node "$SOURCE_DIR/tests/tools/drive_flame.js" app.svg "$name"
