#!/bin/bash
# Locks are named by their member where debug information tells, and briefly otherwise.
# shellcheck source=tests/system/symbols/lib.sh
source "$(dirname "$0")/lib.sh"
need clang clang++ rustc objcopy strip nm

# locks [TRACE]: without lines, the function that clang puts before a static, or offsets that
# depend on the compiler.
locks() {
    fxtprof report "${1:-t.fxt}" --by lock --format json | jq -r '.rows[].lock' |
        sed -E 's/:[0-9]+\)/)/; s/^main\.//; s/(unnamed\+0x|stack.-0x).*/\1/' | LC_ALL=C sort
}

# check SOURCE COMPILER FLAG...: the names are those in the program's comments.
check() {
    echo "== $*"
    "${@:2}" -pthread -Wl,--build-id -o members "$SOURCES/$1"
    record env ./members
    assert_equal "the names" "$(sed -n 's|^    time_out.*// ||p' "$SOURCES/$1" | LC_ALL=C sort)" "$(locks)"
}

check members.c gcc -O0 -gdwarf-4
check members.c clang -O2 -g
check members.c gcc -O2 -g -gsplit-dwarf -finstrument-functions
check members.cpp clang++ -O0 -g -gsplit-dwarf
check members.cpp g++ -O2 -g

echo "== stripped, and named later"
mkdir desk
objcopy --only-keep-debug members desk/members.debug
strip members
fxtprof record -o raw.fxt ./members 2>messages
fxtprof symbolize raw.fxt --debug-dir desk -o named.fxt 2>messages
assert_equal "the names" "$(locks)" "$(locks named.fxt)"

echo "== without debug information"
g++ -O0 -pthread -o members "$SOURCES/members.cpp"
record ./members
assert_match "the program's function" $'\nshare\\(\\)\\+0x18' "$(locks)"
assert_match "a variable" $'\ndb::table\\+0x' "$(locks)"

echo "== Rust"
env -u MAKEFLAGS -u MFLAGS rustc -O -g -o members "$SOURCES/members.rs"
plain=$(nm members | awk '/members.*PLAIN/ { print $1 }')
./members >expected
assert_equal "the statics" "$(cut -d ' ' -f 2 expected)" "$(
    while read -r distance _; do printf 'variable members %x\n' $((0x$plain + distance)); done <expected |
        "$BUILD_DIR/tests/tools/resolve"
)"
