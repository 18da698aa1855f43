#!/bin/bash
# diff as a gate: growth between snapshots, muted functions, and traces that cannot be judged.
# shellcheck source=tests/system/reports/lib.sh
source "$(dirname "$0")/lib.sh"
export FXTPROF_QUIET=1

instrumented growing "$PROGRAMS/reports/growing.c"

# snapshots ORDER...: one server takes these orders, with a snapshot after each: 1.fxt and so on.
snapshots() {
    local order server count=0
    rm -f orders answers
    mkfifo orders answers
    FXTPROF_OUTPUT=end.fxt LD_PRELOAD=$LIBRARY ./growing <orders >answers &
    server=$!
    exec 8>orders 9<answers
    for order; do
        echo "$order" >&8
        read -rt 20 -u 9 _
        fxtprof session snapshot $server -o $((++count)).fxt >/dev/null 2>&1
    done
    exec 8>&- 9<&-
    wait $server
}

# judged STATUS BEFORE AFTER OPTION...
judged() {
    assert_status "$1" fxtprof diff "$2.fxt" "$3.fxt" --fail-above 10% "${@:4}" >shown 2>verdict
}

snapshots +1000 5000 +3000
judged 0 1 2 --on live,peak,mmap
judged 1 2 3 --on live
assert_match "the verdict" 'live of remember grew by more than 10%: 97.7 KiB → 391 KiB' "$(<verdict)"
assert_match "growth comes first" $'Growth +over .*Live .*\n\nHolds more live bytes\n[^\n]*\n[^\n]*remember\n' "$(<shown)"
assert_no_match "a server has not leaked yet" Leaked "$(<shown)"
judged 0 2 3 --on leaked --ignore-below 300KiB
judged 1 2 3 --on mmap
assert_match "mappings" 'mmap of map_page grew' "$(<verdict)"
mv "$(without_profile 2.fxt)" bare.fxt
judged 1 bare 3 --on mmap
assert_match "a baseline that knows of none" 'cannot judge mmap: bare.fxt' "$(<verdict)"
judged 1 2 3 --on resident

FXTPROF_MODE=circular FXTPROF_BUFFER=256KiB snapshots +3000 +3000
judged 1 1 2 --on live
assert_match "two windows look alike" "cannot judge live: 1.fxt has only the memory of its rings' window" "$(<verdict)"
judged 1 1 2 --on resident
assert_match "but the process has grown" 'resident of the whole run grew' "$(<verdict)"
assert_match "nor are a window's mappings whole" "mappings may be missing" "$(fxtprof report 2.fxt --by mmap)"

traced whole.fxt ./growing <<<+1000 >/dev/null
FXTPROF_CATEGORIES=-heap traced blind.fxt ./growing <<<+2000 >/dev/null
for measure in allocations bytes peak leaked mmap resident; do
    judged 1 whole blind --on $measure
    assert_match "a trace without memory" "cannot judge $measure: blind.fxt" "$(<verdict)"
done

instrumented own_malloc "$PROGRAMS/heap/own_malloc.c" -fno-builtin
traced own.fxt ./own_malloc >/dev/null
judged 1 own own --on leaked
assert_match "a heap that was not seen" "cannot judge leaked: own.fxt has an allocator that was not" "$(<verdict)"

# The hooks are patched out some time after the manager has seen enough, so the count is partial.
FXTPROF_MUTE=auto traced muted.fxt ./growing <<<1000000 >/dev/null
traced few.fxt ./growing <<<100 >/dev/null
assert_equal "it was muted" serve,true "$(columns 1,30 diff few.fxt muted.fxt --match serve)"
judged 0 few muted --on calls
assert_match "its calls are not in the total" 'Calls +1 → 1 .*The calls of 1 muted function are not compared' "$(<shown)"
judged 1 few muted --on allocations
assert_match "its allocations are exact" 'allocations of serve grew' "$(<verdict)"
judged 1 few muted --on time
assert_match "its time is its caller's" 'time of main grew' "$(<verdict)"
assert_no_match "and not its own" 'time of serve' "$(<verdict)"
judged 0 few muted --on time --ignore-below 1min
