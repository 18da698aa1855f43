#!/bin/bash
# Calls that stubs report share one stack, and one set of filters, with those of the compiler's hooks.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../../lib.sh"

# The library looks for the manager beside itself.
cp "$BUILD_DIR/tests/tools/stub_source.so" libfxtprof.so
ln -s "$BUILD_DIR/fxtprof-manager" .
LIBRARY=$PWD/libfxtprof.so
OPTIMIZE=-O0 instrumented call_sources "$PROGRAMS/stacks/call_sources.c" "$LIBRARY"

# expect PATHS [VARIABLE=VALUE...]
expect() {
    local paths
    env "${@:2}" FXTPROF_QUIET=1 FXTPROF_OUTPUT=run.fxt LD_PRELOAD="$LIBRARY" ./call_sources
    paths=$(profile_paths run.fxt)
    assert_equal "paths with '${*:2}'" "$1" "$paths"
}

everything='main 1
main>jumps 1
main>loses_entry 1
main>loses_entry>hooked 1
main>loses_exits 1
main>loses_exits>loses_exits 1
main>loses_exits>loses_exits>loses_exits 1
main>patched 10000
main>patched>hooked 10000'

expect "$everything"
expect "$everything" FXTPROF_CLOCK=monotonic
expect "$everything" 'FXTPROF_TRIGGER=patched>100s'
expect "$(grep -v '>.*>' <<<"$everything")" FXTPROF_DEPTH=2
expect $'patched 10000\npatched>hooked 10000' FXTPROF_ONLY=patched
expect $'main 1\nmain>hooked 10001\nmain>jumps 1' 'FXTPROF_EXCLUDE=patched,loses_*'
