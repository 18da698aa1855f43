#!/bin/bash
# Libraries are found as they are untraced, and each call has the name that it had at the time.
# shellcheck source=tests/system/processes/lib.sh
source "$(dirname "$0")/lib.sh"

plugin() {
    instrumented "plugins/$1.so" "$PROGRAMS/processes/loading_plugin.c" -shared -fPIC "-DNAME=$1" "${@:2}"
}

visited() {
    local name paths=("main 1" "main>visit"{"",">enter"}" $(($# - 1))")
    for name in "${@:2}"; do paths+=("main>visit>enter>$name 1"); done
    # Each library has an `enter` of its own.
    assert_equal "call paths in $1" "$(printf '%s\n' "${paths[@]}" | LC_ALL=C sort)" \
        "$(profile_paths "$1" | awk '{ n[$1] += $2 } END { for (p in n) print p, n[p] }' | LC_ALL=C sort)"
}

check_reuse() {
    # shellcheck disable=SC2016 # the loader expands it
    assert_succeeds found.fxt ./loading first.so '$ORIGIN/plugins/other.so' bare_a.so bare_b.so
    assert_match "reuse of an address" "other.so is at the same address" "$OUTPUT"
    visited found.fxt first other bare_a bare_b

    assert_succeeds own.fxt ./own_gmon_start first.so other.so
    visited own.fxt first other
}

check() {
    # qemu gives no address out twice, and its /proc shows no code in which to find a last library.
    if is_patched; then
        # A library that does not announce itself is not patched.
        assert_succeeds found.fxt ./loading first.so other.so
        visited found.fxt first other
    elif runs_natively "libraries at a reused address"; then
        check_reuse
    else
        assert_succeeds found.fxt ./loading bare_a.so first.so other.so
        visited found.fxt bare_a first other
    fi

    # The library is rebuilt and opened again, and the program itself is replaced.
    cp plugins/first.so plugins/changing.so
    cp plugins/other.so rebuilt.so
    rm -f doomed
    cp loading doomed
    touch empty
    launch rebuilt.fxt ./doomed changing.so empty=doomed rebuilt.so=plugins/changing.so changing.so
    visited rebuilt.fxt first other
}

build_then_check() {
    # shellcheck disable=SC2016 # the loader expands it
    local linking=(-ldl '-Wl,--enable-new-dtags,-rpath,$ORIGIN/plugins')
    plugin first
    plugin other
    plugin bare_a -nostartfiles
    plugin bare_b -nostartfiles
    instrumented loading "$PROGRAMS/processes/loading.c" "${linking[@]}"
    instrumented own_gmon_start "$PROGRAMS/processes/loading.c" -DOWN_GMON_START -rdynamic "${linking[@]}"
    each_launcher check
}

mkdir plugins
each_build build_then_check
need_perfetto
assert_opens found.fxt
