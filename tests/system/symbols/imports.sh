#!/bin/bash
# A function whose address is a non-PIE program's PLT entry belongs to the library that defines it.
# shellcheck source=tests/system/symbols/lib.sh
source "$(dirname "$0")/lib.sh"
need gcc ld.lld mold jq
need_perfetto

instrumented libcalls.so "$SOURCES/imported.c" -DLIBRARY -fPIC -shared
callback="callback 5 imported.c:$(line_of imported.c 'callback(int value) {')"
for flags in -fuse-ld=lld -fuse-ld=mold '-fcf-protection -Wl,-z,ibtplt' -fuse-ld=bfd; do
    # shellcheck disable=SC2086 # a list of flags
    instrumented app "$SOURCES/imported.c" -fno-pie -no-pie $flags -L. -lcalls -Wl,-rpath,"$PWD"
    record ./app
    assert_equal "$flags" "$callback libcalls.so" "$(functions | grep ^callback)"
    assert_equal "without the library, $flags" main "$(recorded --exclude module:libcalls.so ./app)"
    assert_equal "without the program, $flags" "callback, direct" \
        "$(recorded --exclude module:app ./app)"
done

assert_equal "ONLY" "callback, direct" "$(recorded --only module:libcalls.so ./app)"
assert_equal "by name" "direct, main" "$(recorded --exclude callback ./app)"
assert_equal "TRIGGER" callback "$(triggered module:libcalls.so ./app)"

record --mute auto ./app 30000000
assert_between "it is muted" 1 29999999 "$(calls_of t.fxt callback)"

# The loader takes the first definition, which need not be in a library that the program names.
cp "$SOURCES/imported.c" first.c
instrumented libfirst.so first.c -DLIBRARY -Ddirect=unused -fPIC -shared
record sh -c "./app && LD_PRELOAD=\$LD_PRELOAD:$PWD/libfirst.so ./app"
assert_equal "each process has its own" "${callback/imported/first} libfirst.so
$callback libcalls.so" "$(functions | grep ^callback)"
assert_equal "file:" "direct, main" \
    "$(LD_PRELOAD=$PWD/libfirst.so recorded --exclude file:first.c ./app)"
