#!/bin/bash
# Any hook may be the first to run, from an ifunc resolver, while the loader is still relocating.
# shellcheck source=tests/matrix.sh
source "$(dirname "$0")/../../matrix.sh"

mapfile -t uses < <(sed -n 's/^USE(\(.*\))$/\1/p' "$PROGRAMS/survival/every_hook.h")
assert_between "families of hooks" 20 99 "${#uses[@]}"
# Before glibc 2.34 a thread has no id yet, and the read-write locks fail even untraced.
if has_oldest_toolchain; then mapfile -t uses < <(printf '%s\n' "${uses[@]}" | grep -vx rwlock); fi

# Without -fno-plt, a resolver could not call libc even untraced.
build() {
    instrumented "$1" "$PROGRAMS/survival/resolving.c" -I"$SOURCE_DIR/libprofile" -fno-plt \
        -Wl,-z,now "${@:2}" -lstdc++
}

# check PROGRAM USE...
check() {
    local use
    for use in "${@:2}"; do
        echo "== $1: $use" >&2
        ln -sfn "$use" use
        assert_succeeds run.fxt "./$1"
        assert_equal "what the resolver chose" 42 "$OUTPUT"
        assert_equal "calls after relocation" "main 1
main>answer 1" "$(profile_paths run.fxt)"
    done
}

build_both() {
    build in_program
    build libresolving.so -DLIBRARY -shared -fPIC
    build in_library -DPROGRAM -L. -lresolving -Wl,-rpath,"$PWD"
}

# The library is relocated before the runtime, and the program after it.
build_both
check in_library "${uses[@]}"
check in_program "${uses[@]}"
FXTPROF_HEAP_SAMPLE=1KiB check in_library malloc

check_briefly() {
    build_both
    build at_fixed_address -no-pie
    LAUNCHER=record check in_library call
    check at_fixed_address call
}
each_build check_briefly
