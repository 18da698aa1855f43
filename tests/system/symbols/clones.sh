#!/bin/bash
# A function that is compiled for several processors has one name, whatever stands for its address.
# shellcheck source=tests/system/symbols/lib.sh
source "$(dirname "$0")/lib.sh"
need gcc clang ld.lld ld.gold mold jq
need_perfetto
is_x86_64 || skip architecture "the clones are for x86-64"

line=$(line_of clones.c 'void sum')
while read -ra command; do
    "${command[@]}" -O2 -g -finstrument-functions -Wl,--build-id "$SOURCES/clones.c" -o app
    record ./app
    assert_equal "${command[*]}" "implementation 1 clones.c:$(line_of clones.c 'void implementation') app
main 1 clones.c:$(line_of clones.c 'int main') app
sum 4 clones.c:$line app" "$(functions)"
    assert_match "the stack, ${command[*]}" "^main [^;]*;sum \(clones.c:$line\)$" "$(stack_of 3108)"
    assert_equal "ONLY, ${command[*]}" sum "$(recorded --only sum ./app)"
done <<'END'
clang
gcc -fno-pie -no-pie
gcc -fuse-ld=lld
gcc -fuse-ld=gold
gcc -fuse-ld=mold
gcc -fcf-protection -Wl,-z,ibtplt
gcc -DLINKAGE=static
gcc -flto
gcc
END

assert_equal "EXCLUDE" "implementation, main" "$(recorded --exclude sum ./app)"
assert_equal "file:" "" "$(recorded --exclude file:clones.c ./app)"
assert_equal "TRIGGER" sum "$(triggered sum ./app)"
record ./app
assert_symbolizes app
strip app -o stripped
assert_equal "module:, stripped" "" "$(recorded --exclude module:stripped ./stripped)"

# The library's hooks get the chosen version, or else a non-PIE program's PLT entry.
gcc -O2 -g -finstrument-functions -fPIC -shared -Dmain=run "$SOURCES/clones.c" -o libclones.so
echo 'void sum(void), run(void); void (*volatile f)(void); int main(void) { f = sum; run(); }' >user.c
for flags in -pie '-fno-pie -no-pie'; do
    # shellcheck disable=SC2086 # a list of flags
    gcc $flags user.c -o user -L. -lclones -Wl,-rpath,"$PWD"
    record --only sum ./user
    assert_equal "in a library, $flags" "sum 4 clones.c:$line libclones.so" "$(functions)"
done
