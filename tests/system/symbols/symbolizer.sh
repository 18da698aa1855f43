#!/bin/bash
# One program, rebuilt for each kind of debug information, must resolve to the same names and lines.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../../lib.sh"
need gcc g++ clang clang++ ld.lld mold dwz objcopy strip nm readelf
resolve=$BUILD_DIR/tests/tools/resolve

# build COMPILER [FLAG...]: makes app and libsymbols.so, the questions and their answers.
build() {
    rm -rf "${SCRATCH:?}"/*
    "$@" -O2 -D_GNU_SOURCE -fPIC -shared "$PROGRAMS/symbols/symbols_library.c" -o libsymbols.so
    # shellcheck disable=SC2086 # a list of flags
    "$@" -O2 -D_GNU_SOURCE ${PROGRAM_FLAGS:-} "$PROGRAMS/symbols/symbols.c" -o app \
        -L. -lsymbols -Wl,-rpath,"$PWD"
    ./app >questions 2>answers
}

# expect WHAT [ARGUMENT...]
expect() {
    "$resolve" "${@:2}" <questions >resolved
    assert_equal "$1" "$(<answers)" "$(<resolved)"
}

expect_no_names() {
    assert_match "$1" '^app\+0x[0-9a-f]+$' "$(head -n 1 questions | "$resolve" "${@:2}")"
}

split_off_debug_files() {
    for file in app libsymbols.so; do
        objcopy --only-keep-debug "$file" "$file.debug"
        strip "$file"
    done
}

build_id() {
    readelf -n "$1" 2>/dev/null | sed -n 's/.*Build ID: //p'
}

while read -ra command; do
    build "${command[@]}"
    expect "${command[*]}"
done <<'END'
gcc -gdwarf-5
gcc -gdwarf-4
gcc -g -gdwarf64
gcc -g -gz
gcc -g -gz=zlib-gnu
gcc -g -flto
gcc -g -finstrument-functions
gcc -gdwarf-5 -gsplit-dwarf
gcc -gdwarf-4 -gsplit-dwarf
gcc -g -DWITH_UNUSED -ffunction-sections -Wl,--gc-sections
clang -gdwarf-5
clang -gdwarf-4
clang -g -gsplit-dwarf
clang -g -flto=thin -fuse-ld=lld
clang -g -DWITH_UNUSED -ffunction-sections -Wl,--gc-sections -fuse-ld=lld
END

for linker in bfd lld mold; do
    PROGRAM_FLAGS='-fno-pie -no-pie' build gcc -g -fuse-ld="$linker"
    expect "non-PIE by $linker"
done

for compiler in g++ clang++; do
    "$compiler" -O2 -g "$PROGRAMS/symbols/symbols.cpp" -o app
    ./app >questions 2>answers
    expect "$compiler"
done

build gcc
sed -Ei 's/^inlined .* < //; s/ [^ ]+:[0-9]+$//' answers
expect "no debug information"

build gcc -g -Wl,--build-id
dwz -m shared.debug app libsymbols.so
expect "dwz"
split_off_debug_files
expect_no_names "stripped"
mkdir -p loose/deep
mv app.debug loose/deep/any-name
mv libsymbols.so.debug shared.debug loose/
expect "loose files, with dwz" loose
for file in loose/deep/any-name loose/*.debug; do
    id=$(build_id "$file")
    install -D "$file" "tree/.build-id/${id:0:2}/${id:2}.debug"
    install -D "$file" "server/buildid/$id/debuginfo"
done
expect "a build-id tree" tree

# A folder stands in for the server, which only the option may reach.
export DEBUGINFOD_URLS=file://$PWD/server DEBUGINFOD_CACHE_PATH=$PWD/cache
expect_no_names "debuginfod, not asked for"
expect "debuginfod" --debuginfod
unset DEBUGINFOD_URLS

for id in sha1 none; do
    build gcc -g -Wl,--build-id="$id"
    split_off_debug_files
    objcopy --add-gnu-debuglink=app.debug app
    objcopy --add-gnu-debuglink=libsymbols.so.debug libsymbols.so
    mkdir .debug
    mv libsymbols.so.debug .debug/
    expect ".gnu_debuglink, build id $id"
    mv .debug/libsymbols.so.debug app.debug
    rmdir .debug
    expect_no_names "another file under the linked name, build id $id"
done

# libdw maps .dwo files, so one that is emptied between two questions could raise SIGBUS.
build gcc -g -gsplit-dwarf
mkfifo asked
"$resolve" <asked >answered &
{
    head -n 1 questions
    wait_until test -s answered
    truncate -s 0 ./*.dwo
    grep frames questions
} >asked
wait $!
assert_equal "after truncation" "$(grep inlined answers)" "$(tail -n 1 answered)"

awk 'BEGIN { for (i = 0; i < 100000; i++)
    printf ".type f%d, %%function\nf%d: ret\n.size f%d, .-f%d\n", i, i, i, i }' >many.s
gcc -shared -nostdlib many.s -o many.so
nm many.so | grep ' f[0-9]' >listed
awk '{ print "function many.so", $1 }' listed | "$resolve" >names
assert_equal "functions listed" 100000 "$(wc -l <names)"
awk '{ print $3 }' listed | cmp - names || fail "100,000 functions"
