#!/bin/bash
# Compressed and packaged debug information gives the same stacks as plain DWARF. Where a form
# cannot be read, the trace says which file and why.
# shellcheck source=tests/system/symbols/lib.sh
source "$(dirname "$0")/lib.sh"
need gcc clang dwp llvm-dwp dwz xz jq

at() { echo "inlined.c:$(line_of inlined.c "$1")"; }
main="main ($(at 'int main'))"
grab="grab ($(at 'void grab'), inlined)"
stacks="$main;hidden ($(at 'void hidden'));$grab
$main;second ($(at 'second(void) {'));$grab"

# build COMPILER [FLAG...]: makes app from two units.
build() {
    rm -rf "${SCRATCH:?}"/*
    "$@" -O2 -finstrument-functions -c "$SOURCES/inlined.c" -o first.o
    "$@" -O2 -finstrument-functions -c "$SOURCES/inlined.c" -DSECOND -o second.o
    "$@" first.o second.o -Wl,--build-id -o app
}

stacks_in() {
    stack_of 777 "$1"
    stack_of 888 "$1"
}

expect_stacks() {
    record ./app
    assert_equal "$1" "$stacks" "$(stacks_in t.fxt)"
    assert_no_match "$1: no warning" warning "$(<messages)"
}

# expect_warning WHAT REGEX
expect_warning() {
    local warning="warning: $PWD/app lacks some names, lines or inlined calls: $2"
    record ./app
    assert_match "$1, at exit" "$warning" "$(<messages)"
    assert_match "$1, in check" "$warning" "$(fxtprof check t.fxt)"
    assert_match "$1, in the report" "$warning" \
        "$(fxtprof report t.fxt --format json | jq -r '.. | strings')"
}

# overwrite FILE SECTION OFFSET BYTES
overwrite() {
    local start
    start=$(readelf -SW "$1" | sed 's/^.*\] //' | awk -v name="$2" '$1 == name { print $4 }')
    printf %b "$4" | dd of="$1" bs=1 seek=$((16#$start + $3)) conv=notrunc status=none
}

build gcc -g
if objcopy --compress-debug-sections=zstd app 2>/dev/null; then
    expect_stacks zstd
    assert_equal "zstd, file:" "" "$(recorded --exclude file:inlined.c ./app)"
    record ./app
    assert_symbolizes app
    assert_equal "zstd, symbolized" "$stacks" "$(stacks_in named.fxt)"
    overwrite app .debug_info 24 'junk'
    expect_warning "damaged zstd" ".debug_info of $PWD/app has damaged zstd data"
    overwrite app .debug_info 0 '\x07'
    expect_warning "another method" ".debug_info of $PWD/app is compressed by an unknown method"

    build gcc -g -gsplit-dwarf
    objcopy --compress-debug-sections=zstd first.dwo
    objcopy --compress-debug-sections=zlib-gnu second.dwo
    expect_stacks "compressed .dwo files"
else
    skip_part package "zstd sections: objcopy is older than 2.40"
fi

build gcc -g -gsplit-dwarf -fdebug-types-section
expect_stacks "type units"
build clang -g -gsplit-dwarf=single
expect_stacks "split DWARF in the objects"

while read -r packer command; do
    # shellcheck disable=SC2086 # a list of flags
    build $command -gsplit-dwarf
    timeout 20 "$packer" first.dwo second.dwo -o app.dwp
    rm ./*.dwo
    expect_stacks "$packer, $command"
done <<'END'
llvm-dwp gcc -gdwarf-5
llvm-dwp clang -gdwarf-4
llvm-dwp clang -gdwarf-5
llvm-dwp clang -gdwarf-5 -ffunction-sections
dwp gcc -gdwarf-4 -ffunction-sections
dwp gcc -gdwarf-4
END

mkdir packages
mv app.dwp packages/
FXTPROF_DEBUG_DIRS=packages expect_stacks "a package in a debug folder"
expect_warning "no package" "found neither .*/(first|second).dwo nor $PWD/app.dwp"
fxtprof symbolize t.fxt -o still.fxt 2>messages
assert_match "symbolize lacks it too" 'found neither' "$(<messages)$(fxtprof check still.fxt)"
fxtprof symbolize t.fxt --debug-dir packages -o named.fxt 2>messages
assert_equal "symbolize adds the inlined calls" "$stacks" "$(stacks_in named.fxt)"
assert_no_match "and drops the warning" warning "$(fxtprof check named.fxt)"

gcc -gdwarf-4 -gsplit-dwarf -c -x c - -o other.o <<<'int other;'
dwp other.dwo -o app.dwp
expect_warning "another package" "$PWD/app.dwp lacks .*another build"
rm app.dwp
cp other.dwo first.dwo
cp other.dwo second.dwo
expect_warning "another .dwo" "$PWD/(first|second).dwo is damaged or from another build"

build gcc -gdwarf-5 -gsplit-dwarf
rm ./*.dwo
gcc -gdwarf-4 -gsplit-dwarf -c -x c - -o other.o <<<'int other;'
dwp other.dwo -o app.dwp
expect_warning "a package for DWARF 4" "$PWD/app.dwp is a package for DWARF 4.*llvm-dwp"

build gcc -g
overwrite app .debug_info 4 '\x09'
expect_warning "DWARF 9" ".*$PWD/app"
build gcc -g
overwrite app .debug_line 4 '\x09'
expect_warning "a line table" "$PWD/app has a line table"

build gcc -g
cp app copy
cp app sup
dwz -m shared.debug app copy
rm shared.debug
expect_warning "dwz" "found no .*shared.debug"
cp sup app
dwz --dwarf-5 -m shared.debug app sup
expect_warning "a supplementary file" ".*\.debug_sup"

# MiniDebugInfo has only the symbols that .dynsym lacks.
build gcc -g -rdynamic
objcopy --only-keep-debug app mini
objcopy --strip-all --keep-symbol=hidden mini
xz mini
strip app -o stripped
objcopy --add-section .gnu_debugdata=mini.xz stripped app
assert_equal "MiniDebugInfo" "hidden, main, second" "$(recorded ./app)"
assert_equal "its stack" "main (app);hidden (app)" "$(stack_of 777)"
assert_equal "ONLY" hidden "$(recorded --only hidden ./app)"
mkdir desk
mv app desk/
record ./stripped
fxtprof symbolize t.fxt --debug-dir desk -o named.fxt 2>messages
assert_equal "symbolized" "main (stripped);hidden (stripped)" "$(stack_of 777 named.fxt)"
cp desk/app .
overwrite app .gnu_debugdata 40 'junk'
expect_warning "damaged MiniDebugInfo" ".gnu_debugdata of $PWD/app has damaged xz data"
