#!/bin/bash
# Naming a system library's functions traces the calls into it, except where that is not safe.
# shellcheck source=tests/system/patch/lib.sh
source "$(dirname "$0")/lib.sh"
need_x86_64

build libc_calls libc_calls.c -fno-builtin -lm
build throwing throwing.cpp
build throwing_statically throwing.cpp -static-libgcc -static-libstdc++

# calls_under CALLER: "name calls" for each function that it calls directly.
calls_under() {
    fxtprof tree t.fxt --function "$1" --format json |
        jq -r '[.rows[] | select(.depth == 1) | "\(.function) \(.calls)"] | sort | join(", ")'
}

# modules: the file names of those that had calls.
modules() {
    rows t.fxt module '.module | sub(".*/"; "")'
}

echo "== auto leaves the runtimes alone"
record -P auto ./libc_calls
assert_equal "the modules of a C program" libc_calls "$(modules)"
record -P auto ./throwing
assert_equal "the modules of a C++ program" throwing "$(modules)"

echo "== by name"
record -P use_strings,strtol,strverscmp,cbrt ./libc_calls
assert_equal "the calls" "cbrt 100, strtol 100, strverscmp 100" "$(calls_under use_strings)"
record -P __strverscmp ./libc_calls
assert_equal "the calls, by an alias" "strverscmp 100" "$(counts t.fxt)"

echo "== an ifunc is counted where it is implemented"
record -P use_strings,strlen,memcpy ./libc_calls
assert_match "the calls" '^memcpy( \| memmove)? 100, strlen 100$' "$(calls_under use_strings)"

# Without its build id and debug link, libc has no debug file on any machine.
mkdir stripped
objcopy -R .note.gnu.build-id -R .gnu_debuglink "$(gcc -print-file-name=libc.so.6)" stripped/libc.so.6
build with_stripped_libc libc_calls.c -fno-builtin -lm -Wl,-rpath,"$PWD/stripped"
record -P use_strings,strlen,memcpy ./with_stripped_libc
assert_match "the calls in a stripped libc" '^memcpy( \| memmove)? 100, strlen 100$' "$(calls_under use_strings)"
assert_equal "its module" "$PWD/stripped/libc.so.6" "$(rows t.fxt function 'select(.function == "strlen") | .module')"

echo "== what is left alone"
# assert_left_alone REGEX FUNCTION...
assert_left_alone() {
    local name
    for name in "${@:2}"; do
        record -P "$name" ./libc_calls
        assert_equal "the calls of $name" "" "$(counts t.fxt)"
        assert_match "the reason for $name" "$1" "$(reason_for '*')"
    done
}
assert_left_alone "returns twice" _setjmp __sigsetjmp getcontext vfork clone
assert_left_alone "usual way" longjmp swapcontext setcontext
assert_left_alone "the profiler calls it" __errno_location clock_gettime pthread_self getauxval \
    pthread_getcpuclockid dl_iterate_phdr pthread_mutex_lock pthread_mutex_trylock sem_wait pthread_join
assert_left_alone vdso time

echo "== all of libc"
for program in libc_calls with_stripped_libc; do
    record -P 'auto,module:libc.so*' --mute off ./$program
    assert_equal "the output" "done" "$OUTPUT"
    assert_match "the calls of strings" \
        'memcpy( \| memmove)? 100, strlen 100, strtol 100, strverscmp 100' "$(calls_under use_strings)"
    assert_match "the end of an arrow to a wait that holds calls" 'category="lock" name="woken"' "$(fxtprof dump t.fxt)"
    assert_match "the calls after jumps, threads and children" \
        "finish 1, .*use_children 1, use_jumps 1, use_strings 1, use_threads 1" "$(calls_under main)"
done

echo "== the unwinder, shared and static"
for program in throwing throwing_statically; do
    record -P 'auto,module:libgcc_s*,module:libstdc++*' --mute off ./$program
    assert_equal "the output of $program" $'unwound\nfailed' "$OUTPUT"
    assert_match "the calls in main" "finish\(char const\*\) 1, .*pass_on\(\) 1" "$(calls_under main)"
    assert_equal "throws in $program" 1 "$(calls_of t.fxt __cxa_throw)"
    for name in _Unwind_RaiseException _Unwind_Resume _Unwind_Resume_or_Rethrow; do
        assert_match "the reason for $name in $program" "usual way" "$(reason_for $name)"
    done
done
