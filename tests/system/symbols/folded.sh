#!/bin/bash
# Functions that the linker has folded share a row that names them all.
# shellcheck source=tests/system/symbols/lib.sh
source "$(dirname "$0")/lib.sh"
need gcc clang ld.lld ld.gold mold jq
need_perfetto

lines="($(line_of folded.c 'void pears')|$(line_of folded.c 'void apples'))"
while read -ra command; do
    "${command[@]}" -O2 -g -finstrument-functions -ffunction-sections -Wl,--icf=all,--build-id \
        "$SOURCES/folded.c" -o app
    record ./app
    assert_match "${command[*]}" "^apples \| pears 10 folded.c:$lines app
main 1 [^ ]* app
plums 1 [^ ]* app$" "$(functions)"
done <<'END'
gcc -fuse-ld=gold
clang -fuse-ld=mold
clang -fuse-ld=lld
END

assert_symbolizes app
assert_match "--match" 'apples \| pears,10' "$(fxtprof report t.fxt --match pears --format csv)"
assert_equal "ONLY" "apples | pears" "$(recorded --only pears ./app)"
assert_equal "TRIGGER" "apples | pears" "$(triggered apples ./app)"
assert_equal "EXCLUDE" "main, plums" "$(recorded --exclude apples ./app)"
assert_match "the other is hidden too" "EXCLUDE applies to all of 'apples \| pears'" "$(<messages)"
for both in 'apples,pears' 'apples | pears'; do
    assert_equal "EXCLUDE $both" "main, plums" "$(recorded --exclude "$both" ./app)"
    assert_no_match "nothing to warn of" warning "$(<messages)"
done

for i in 1 2 3 4 5 6; do echo "int f$i(void) { return 0; }"; done >many.c
echo 'int main(void) { return f1() + f2() + f3() + f4() + f5() + f6(); }' >>many.c
clang -finstrument-functions -ffunction-sections -fuse-ld=lld -Wl,--icf=all many.c -o many
assert_equal "a name that is not shown" "f1 | f2 | f3 | f4 | 2 more" "$(recorded --only f6 ./many)"
