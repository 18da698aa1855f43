#!/bin/bash
# Each symbol that the library exports takes that name from every traced program, and one that goes
# missing is a hook lost or a program that no longer links. So the list changes only on purpose.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../../lib.sh"

# The library hooks these only if the glibc that it is built with has them.
glibc=$(cc -print-file-name=libc.so.6)
"$SOURCE_DIR/tests/tools/exports" "$glibc" >in_glibc
printf '%s\n' _Fork epoll_pwait2 execveat | matching -vxFf in_glibc >too_new

assert_equal "the exported symbols; if that is meant, run make update-exports" \
    "$(grep -vxFf too_new "$SOURCE_DIR/tests/system/compatibility/exports.txt")" \
    "$("$SOURCE_DIR/tests/tools/exports" "$LIBRARY")"
assert_equal "the library's name and what it needs" $'NEEDED libc.so.6\nSONAME libfxtprof.so' \
    "$(objdump -p "$LIBRARY" | awk '/NEEDED|SONAME/ && $2 !~ /^(ld-linux|libdl|libpthread)/ { print $1, $2 }')"
