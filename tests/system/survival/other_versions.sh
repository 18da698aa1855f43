#!/bin/bash
# One build works with each libunwind that has its soname, and with the oldest glibc that loads it.
# shellcheck source=tests/system/heap/lib.sh
source "$(dirname "$0")/../heap/lib.sh"

is_x86_64 || skip architecture "the libraries of conda-forge are fetched for x86-64"

# package NAME VERSION: sets $PACKAGE to its folder.
package() {
    PACKAGE=$("$SOURCE_DIR/tests/tools/conda_package" "$@") ||
        skip package "$1 $2 could not be installed with micromamba"
}

# The stacks of the program's own small blocks, without the frames of libc.
stacks_of() {
    fxtprof report "$1" --by heap-stack --format csv | awk -F, 'NR > 1 && $3 / $2 <= 4 {
        gsub(/ \([^()]*\)|"/, "")
        line = ""
        for (i = split($NF, frames, ";"); i > 0; i--)
            if (frames[i] !~ /^_|\+0x|^kill$/) line = frames[i] " " line
        print $3 / $2, line
    }' | LC_ALL=C sort
}

uninstrumented odd_frames "$PROGRAMS/heap/odd_frames.c" -w
assert_succeeds run.fxt ./odd_frames
expected=$(stacks_of run.fxt)
assert_match "stacks with this machine's libraries" '4 main signalled on_signal allocate' "$expected"

for version in 1.3.1 1.5.0 1.6.2 1.7.2 1.8.3; do
    package libunwind $version
    # The libraries that the manager needs must stay this machine's.
    mkdir $version
    cp "$PACKAGE"/lib/libunwind{,-x86_64}.so.8 $version
    LD_LIBRARY_PATH=$PWD/$version LD_DEBUG=files LD_DEBUG_OUTPUT=$version/loaded \
        assert_succeeds run.fxt ./odd_frames
    grep -q "calling init: $PWD/$version/libunwind-x86_64" $version/loaded.*
    assert_equal "stacks with libunwind $version" "$expected" "$(stacks_of run.fxt)"
done

package sysroot_linux-64 2.34
old=$PACKAGE/x86_64-conda-linux-gnu/sysroot/lib64
built_with=$(getconf GNU_LIBC_VERSION)
((${built_with#glibc 2.} <= 36)) ||
    skip_rest kernel "glibc 2.34: a build from $built_with needs symbols that it lacks"
with_old_glibc=("-Wl,--dynamic-linker=$old/ld-linux-x86-64.so.2" "-Wl,--disable-new-dtags"
    "-Wl,-rpath,$old:$(dirname "$(cc -print-file-name=libunwind.so.8)")")

# Each hook that has no function behind it in that glibc must be one that the program below tries.
"$SOURCE_DIR/tests/tools/exports" "$old/libc.so.6" >in_old
"$SOURCE_DIR/tests/tools/exports" "$(cc -print-file-name=libc.so.6)" | matching -vxFf in_old >newer
"$SOURCE_DIR/tests/tools/exports" "$LIBRARY" | matching -xFf newer >without_function
while read -r name; do
    grep -q "\"$name\"" "$PROGRAMS/survival/newer_functions.c" || fail "nothing tries $name on glibc 2.34"
done <without_function

uninstrumented odd_frames "$PROGRAMS/heap/odd_frames.c" -w "${with_old_glibc[@]}"
assert_succeeds run.fxt ./odd_frames
assert_equal "stacks with glibc 2.34" "$expected" "$(stacks_of run.fxt)"
instrumented newer_functions "$PROGRAMS/survival/newer_functions.c" "${with_old_glibc[@]}"
assert_succeeds run.fxt ./newer_functions
assert_equal "the version of glibc" 2.34 "$OUTPUT"
