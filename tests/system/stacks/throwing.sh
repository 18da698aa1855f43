#!/bin/bash
# Calls that an exception leaves end there, though clang calls no exit hook for them.
# shellcheck source=tests/matrix.sh
source "$(dirname "$0")/../../matrix.sh"

check() {
    assert_succeeds run.fxt "${@:-./throwing}"
    assert_equal output "2002 releases" "$OUTPUT"
    local loop="run>loop" hold="run>loop>rethrow>hold" near="run>loop>recover>near"
    assert_paths run.fxt "run 1" "$loop 1" "$loop>handle 2000" "$loop>fail 1000" \
        "$loop>rethrow 1000" "$loop>rethrow>handle 1000" \
        "$hold 1000" "$hold>release 1000" "$hold>far 1000" "$hold>far>fail 1000" \
        "$loop>recover 1000" "$loop>recover>handle 2000" \
        "$near 1000" "$near>release 1000" "$near>far 1000" "$near>far>fail 1000" \
        "thread 1" "thread>quit 1" "thread>release 1" "release 1"
}
across_matrix check stacks/throwing.cpp
end_if_emulated "clang, and static C++ runtimes"

COMPILER=clang LAUNCHER=preload
instrumented throwing.so "$PROGRAMS/stacks/throwing.cpp" -shared -fPIC
instrumented host "$PROGRAMS/stacks/local_host.c"
check ./host ./throwing.so
assert_no_match "the library links a C++ runtime" 'libstdc\+\+|libgcc_s' "$(readelf -d "$LIBRARY")"

# Without debug information or a shared C++ runtime, a call may get a parent that an exception has
# already left. Such calls must not pile up on the stack.
check_no_drift() {
    echo "== $COMPILER $*" >&2
    instrumented throwing "$PROGRAMS/stacks/throwing.cpp" "$@"
    assert_succeeds run.fxt ./throwing
    assert_equal "calls of handle" 5000 "$(calls_of run.fxt 'handle()')"
    assert_between "greatest depth" 6 12 \
        "$(profile_paths run.fxt | awk -F'>' 'NF > most { most = NF } END { print most }')"
}
check_no_drift -g0
check_no_drift -static-libstdc++
check_no_drift -g0 -static-libstdc++
check_no_drift -static-libstdc++ -static-libgcc

COMPILER=gcc
instrumented throwing "$PROGRAMS/stacks/throwing.cpp" -g0 -static-libstdc++ -static-libgcc
check
