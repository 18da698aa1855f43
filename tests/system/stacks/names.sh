#!/bin/bash
# Names reach the trace however many or odd they are, and however the program was linked.
# shellcheck source=tests/matrix.sh
source "$(dirname "$0")/../../matrix.sh"

need clang objcopy ld.lld mold

check_odd_names() {
    objcopy --redefine-sym to_be_garbled=$'bad\xff\xc3name' names
    assert_succeeds run.fxt ./names
    fxtprof report run.fxt --format csv >report.csv
    iconv -f UTF-8 -t UTF-8 report.csv >/dev/null || fail "a name is not UTF-8"
    assert_equal "functions" "$1" "$(grep -c '^many_[0-9]*,1,' report.csv)"
    assert_equal "garbled name" 1 "$(grep -c '^bad.*name,1,' report.csv)"
    assert_equal "long name" 1 "$(grep -c 'long_name<対<対<.*",1,' report.csv)"
}
check_few() { check_odd_names 10; }
across_matrix check_few stacks/names.cpp

instrumented names "$PROGRAMS/stacks/names.cpp" -DMANY=100000
check_odd_names 100000
need_perfetto
# The function that calls the hooks itself is not patched.
if is_patched; then names=100003; else names=100004; fi
assert_equal "names in Perfetto" "$names"$'\t1' "$(sql run.fxt "select count(distinct name) names,
    sum(name glob 'bad*name') garbled from slice where category = 'function'")"
hex=$(sql run.fxt "select hex(name) from slice where name glob '*long_name<対<*'")
assert_between "bytes of the long name" 200 32767 $((${#hex} / 2))
basenc --base16 -d <<<"$hex" | iconv -f UTF-8 -t UTF-8 >/dev/null || fail "a character was cut"

assert_named() {
    LAUNCHER=${1:-preload} assert_succeeds run.fxt ./linked
    assert_equal paths $'main 1\nmain>outer 1\nmain>outer>inner 2' "$(profile_paths run.fxt)"
}

check_linking() {
    local flags
    for flags in "-no-pie -fno-pie" "-flto -fuse-ld=$1" -fuse-ld=lld -fuse-ld=mold; do
        echo "== $COMPILER $flags" >&2
        # shellcheck disable=SC2086 # it may be two flags
        instrumented linked "$PROGRAMS/stacks/linked.c" $flags
        assert_named
    done
}
COMPILER=gcc check_linking bfd
COMPILER=clang check_linking lld

instrumented whole "$PROGRAMS/stacks/linked.c" -Wl,--build-id
objcopy --only-keep-debug whole linked.debug
objcopy --strip-all --add-gnu-debuglink=linked.debug whole linked
assert_named record

id=$(readelf -n whole | awk '/Build ID/ { print $3 }')
mkdir -p "debug/.build-id/${id:0:2}"
mv linked.debug "debug/.build-id/${id:0:2}/${id:2}.debug"
objcopy --strip-all whole linked
FXTPROF_DEBUG_DIRS=$PWD/debug assert_named

assert_succeeds run.fxt ./linked
assert_equal "calls of a function with no symbol" 2 \
    "$(calls_of run.fxt "linked+0x$(nm whole | awk '$3 == "inner" { sub(/^0+/, "", $1); print $1 }')")"
