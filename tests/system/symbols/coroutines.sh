#!/bin/bash
# The parts of a coroutine carry its name, and what instrumentation does to symmetric transfer is
# either avoided or said.
# shellcheck source=tests/system/symbols/lib.sh
source "$(dirname "$0")/lib.sh"
need g++ clang++ jq
need_perfetto

# build COMPILER FLAGS [FLAG...]
build() {
    # shellcheck disable=SC2086 # a list of flags
    "$1" -std=c++20 -O2 $2 -Wl,--build-id "${@:3}" "$SOURCES/coroutines.cpp" -o app
}

work='shop::work(int) const'
declare -A flags
for compiler in clang++ g++; do
    flags[$compiler]=$(fxtprof flags "$compiler" 2>"$compiler.warning")
    build "$compiler" "${flags[$compiler]}"
    record ./app
    assert_equal "$compiler" "$work
$work [destroy]
$work [resume]" "$(functions | sed -nE 's/^(shop.*) [0-9]+ coroutines.cpp:[0-9]+ app$/\1/p')"
    assert_equal "the caller of step, $compiler" "$work [resume]" \
        "$(sql t.fxt "select p.name from slice s join slice p on s.parent_id = p.id
            where s.name = 'step()'")"
    assert_no_match "no warning, $compiler" warning "$(<messages)"
    assert_symbolizes app
    for pattern in shop::work "$work"; do
        assert_no_match "EXCLUDE $pattern, $compiler" shop "$(recorded --exclude "$pattern" ./app)"
    done
    assert_match "ONLY, $compiler" 'const \[resume\], step\(\)$' "$(recorded --only '*[resume]' ./app)"
done
assert_equal "TRIGGER" "$work [destroy]" "$(triggered '*[destroy]' ./app)"

# What a compiler does is found by running its program, and must be what `flags` has said.
survives() { (ulimit -s 1024 -c 0 && sh -c './app 200000; exit $?') 2>/dev/null; }
# Unoptimized, even clang 14 makes the transfer a jump.
printf '#!/bin/sh\nexec clang++ "$@" -O0\n' >plain++
chmod +x plain++
flags[./plain++]=$(fxtprof flags ./plain++ 2>plain++.warning)
for compiler in "${!flags[@]}"; do
    expected='^$'
    if ! build "$compiler" "${flags[$compiler]}" -DTRANSFER 2>errors; then
        expected='fails to compile them'
    elif ! survives; then
        expected='takes more stack'
    elif record ./app 3 && grep -q 'no exit hook' messages; then
        expected='drops their exit hook'
    fi
    assert_match "the warning for $compiler" "$expected" "$(<"$compiler.warning")"
done
fxtprof flags gcc 2>messages >/dev/null
assert_equal "no warning for C" "" "$(<messages)"

# Without exceptions, every gcc compiles the transfer, as a jump past the exit hook.
fxtprof flags 'g++ -fno-exceptions' 2>messages >/dev/null
assert_match "the warning" 'drops their exit hook.*--skip-coroutines' "$(<messages)"
build g++ "${flags[g++]}" -DTRANSFER -fno-exceptions
record ./app 3
assert_match "the trace says so" 'warning: coroutines called no exit hook' "$(fxtprof check t.fxt)"
record ./app 100 dies
assert_match "also if nothing returns" 'coroutines called no exit hook' "$(<messages)"
assert_step_under_main() {
    assert_equal "$1" "step(),1,1001" "$(fxtprof tree t.fxt --format csv | grep ^step | cut -d, -f1-3)"
    assert_no_match "$1: no warning" warning "$(<messages)"
}
record --exclude '*[resume]' ./app 1000
assert_step_under_main "the advice works"

build g++ -DTRANSFER
build g++ "$(fxtprof flags g++ --skip-coroutines app 2>notes)" -DTRANSFER
assert_match "the note" 'coroutines left out: 3;.* theirs: 0$' "$(<notes)"
survives || fail "a long chain of transfers overflows the stack"
record ./app 1000
assert_step_under_main "--skip-coroutines"

assert_status 1 fxtprof flags g++ --skip-coroutines missing >output 2>messages
assert_match "a missing program" 'missing: No such file' "$(<messages)"
assert_status 1 fxtprof flags clang++ --skip-coroutines <(true) >>output 2>messages
assert_equal "no flags after a failure" "" "$(<output)"
