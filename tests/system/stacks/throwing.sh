#!/bin/bash
# Calls that an exception leaves end there, though clang calls no exit hook for them.
# shellcheck source=tests/matrix.sh
source "$(dirname "$0")/../../matrix.sh"

# A C++ runtime that is linked in would be patched too.
if is_patched; then
    FXTPROF_PATCH=run,loop,handle,fail,rethrow,hold,release,far,near,recover,thread,quit
    FXTPROF_PATCH+=,large_frame,called_back,middle,descend
fi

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
need clang++

COMPILER=clang LAUNCHER=preload
instrumented throwing.so "$PROGRAMS/stacks/throwing.cpp" -shared -fPIC
instrumented host "$PROGRAMS/stacks/local_host.c"
check ./host ./throwing.so
assert_no_match "the library links a C++ runtime" 'libstdc\+\+|libgcc_s' "$(readelf -d "$LIBRARY")"

# No hook sees where an exception lands if the C++ runtime is linked in.
check_static_runtime() {
    echo "== $COMPILER $OPTIMIZE $*" >&2
    instrumented static_runtime "$PROGRAMS/stacks/static_runtime.cpp" -static-libstdc++ "$@"
    assert_succeeds run.fxt ./static_runtime
    assert_equal "call paths" "large_frame 1
loop 1
loop>called_back 100
loop>large_frame 101
loop>middle 400
loop>middle>fail 400
middle 1
middle>fail 1" "$(profile_paths run.fxt | without_parameters | matching -v 'descend\(>fail\)\? 1$')"
    assert_match "the stack of an allocation after a catch" '^100 "(main[^;]*;)?loop[^;]*;allocate[^;]*$' \
        "$(fxtprof report run.fxt --by heap-stack --format csv | awk -F, '$3 == 7700 { print $2, $NF }')"
}
for OPTIMIZE in -O0 -O2; do
    check_static_runtime -static-libgcc
    check_static_runtime -static-libgcc -g0
    for runtime in -shared-libgcc -static-libgcc; do
        instrumented throwing "$PROGRAMS/stacks/throwing.cpp" -static-libstdc++ $runtime
        check
    done
done
check_static_runtime -g0
check_static_runtime -static-libgcc "$PROGRAMS/stacks/older_unwinder.cpp" -Wl,--wrap=_dl_find_object

# Without debug information, a call may get a parent that was inlined where an exception has landed.
# Such calls must not pile up on the stack.
check_no_drift() {
    echo "== $COMPILER $*" >&2
    instrumented throwing "$PROGRAMS/stacks/throwing.cpp" "$@"
    assert_succeeds run.fxt ./throwing
    assert_equal "calls of handle" 5000 "$(calls_of run.fxt 'handle()')"
    assert_between "greatest depth" 6 12 \
        "$(profile_paths run.fxt | awk -F'>' 'NF > most { most = NF } END { print most }')"
}
check_no_drift -g0
check_no_drift -g0 -static-libstdc++
check_no_drift -g0 -static-libstdc++ -static-libgcc

COMPILER=gcc
instrumented throwing "$PROGRAMS/stacks/throwing.cpp" -g0 -static-libstdc++ -static-libgcc
check
