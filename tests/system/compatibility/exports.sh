#!/bin/bash
# Each symbol that the library exports takes that name from every traced program, and one that goes
# missing is a hook lost or a program that no longer links. So the list changes only on purpose.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../../lib.sh"

assert_equal "the exported symbols; if that is meant, run make update-exports" \
    "$(<"$SOURCE_DIR/tests/system/compatibility/exports.txt")" \
    "$("$SOURCE_DIR/tests/tools/exports" "$LIBRARY")"
assert_equal "the library's name and what it needs" $'NEEDED libc.so.6\nSONAME libfxtprof.so' \
    "$(objdump -p "$LIBRARY" | awk '/NEEDED|SONAME/ && $2 !~ /^(ld-linux|libdl|libpthread)/ { print $1, $2 }')"
# A child that cannot load the library does not start, so a newer build must not ask for more.
assert_equal "symbols that need a glibc after 2.34" "" \
    "$(objdump -T "$LIBRARY" | matching -E 'UND.*GLIBC_2\.(3[5-9]|[4-9][0-9])')"
