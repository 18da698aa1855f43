#!/bin/bash
# A stub changes no register, on any path through the runtime.
# shellcheck source=tests/system/patch/lib.sh
source "$(dirname "$0")/lib.sh"
need objdump

echo "== the registers"
build registers registers.c -rdynamic
CALLS=20000
export FXTPROF_CATEGORIES=function FXTPROF_BUFFER=32KiB FXTPROF_MUTE=off

check() {
    record -P "$1" ./registers "$CALLS"
    assert_match "the program's output" "spoiled 1 times" "$OUTPUT"
}
check subject
assert_equal "the calls" "subject $CALLS" "$(counts t.fxt)"
FXTPROF_CLOCK=monotonic check subject
FXTPROF_MODE=circular FXTPROF_TRIGGER='subject>100s' check subject
FXTPROF_DEPTH=1 check subject
FXTPROF_MUTE=auto FXTPROF_MUTE_CALLS=100 CALLS=100000 check 'subjec?'
assert_match "the exit message" "1 tiny function was muted" "$MESSAGES"
FXTPROF_ARGS=subject@12 check subject
assert_match "the values" 'subject\(arg1=' "$(fxtprof tree --replay t.fxt --top 1)"

if grep -qE '^CC = .*clang' "$BUILD_DIR/Makefile" || ! grep -qE '^CFLAGS = .*-O[12]' "$BUILD_DIR/Makefile"; then
    skip_rest compiler "the code that a stub can reach"
fi
echo "== the code that a stub can reach"
# It follows direct calls and jumps, so it stops where a side stack runs its task. For each function it
# prints the use of a vector register, and each call that it cannot follow.
objdump -d --no-show-raw-insn "$LIBRARY" | awk '
    function plain(address) { sub(/^0+/, "", address); return address }
    function note(what) { found[start] = found[start] name[start] " " what "\n" }
    /^[0-9a-f]+ <.*>:$/ { name[start = plain($1)] = substr($2, 2, length($2) - 3); next }
    { owner[substr($1, 1, length($1) - 1)] = start }
    { code = $0; sub(/^[^\t]*\t((addr32|bnd|[cd]s|notrack) )*/, "", code) }
    code ~ /^(call|j[a-z]+|bl?|b\.[a-z]+|[ct]bn?z)[ \t].*<.*>$/ {
        if ($NF ~ /@/) note("calls " substr($NF, 2))
        else targets[start] = targets[start] " " $(NF - 1)
        next
    }
    code ~ /^(call +\*|blr\t)/ { note("calls a pointer") }
    { sub(/#.*|\/\/.*|[0-9a-f]+ <.*/, "", code) }
    code ~ /%([xyz]?mm|st|k[0-7])|[\t {][bhsdqv][0-9]+[.,]/ { note("uses vectors") }
    function visit(start, list, count) {
        if (start in visited || name[start] ~ /^run_keeping_vectors/) return
        visited[start]
        is_deep = is_deep || name[start] == "link_request"
        printf "%s", found[start]
        for (count = split(targets[start], list, " "); count > 0; count--) visit(owner[list[count]])
    }
    END {
        for (start in name) if (name[start] ~ /^stub_(enter|exit|jump|detour|arguments|result)_hook$/) hooks[start]
        for (start in hooks) visit(start)
        if (!is_deep) print "the search has lost its way"
    }' | sed -E 's/@.*//; s/\.[a-z]+(\.[0-9]+)?//' | LC_ALL=C sort -u >reached
# These lead to the side stack, to libc's clock_gettime, to what runs only before relocation, and to
# the function that a detour stands for. The hooks for values only read vector registers.
assert_equal "what a stub's hook does besides the runtime's own code" "" "$(matching -vE \
    -e '^(call_on_stack|run|side_stack_run(_if_patched)?|monotonic_now|coarse_now|ticks_after_now|read_clock) calls a pointer$' \
    -e '^(relocate_runtime|apply|value_of|address_of) calls a pointer$' \
    -e '^(on_detour|route_call|allocator_call_make|record_call|allocate(_new)?|resize) calls a pointer$' \
    -e '^stub_(arguments|result)_hook uses vectors$' \
    -e ' calls (getauxval|__stack_chk_fail)$' reached)"
