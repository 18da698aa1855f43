#!/bin/bash
# A program built with release 0.1's fxtprof.h records the same events with this library, and its
# source does the same with this header.
# shellcheck source=tests/system/compatibility/lib.sh
source "$(dirname "$0")/lib.sh"
need g++
export FXTPROF_QUIET=1 FXTPROF_OUTPUT=run.fxt FXTPROF_CATEGORIES=old,log

events() {
    fxtprof dump run.fxt | cut -c 13- | grep -v '^string ' | grep -E '"old[ _"]' |
        sed -E 's/ (time|thread|duration|process|pointer)=[^ ]*//g; s/^((flow|async)[^ ]* .*) id=[0-9]+/\1/
            s/ \{"(async|flow)_id": [^,}]*\}//; s/0x[0-9a-f]{6,}/ADDRESS/g' | LC_ALL=C sort
}

# check WHAT COMMAND...
check() {
    rm -f ./*.fxt
    assert_equal "$1: what the functions return" "1 0 1 1 1 1" "$("${@:2}" ./annotated computed)"
    assert_equal "$1: the events" "$(<"$RELEASE/events.txt")" "$(events)"
    wait_until test -s run.1.fxt
}

for CPATH in "$RELEASE" "$SOURCE_DIR/libprofile"; do
    for compiler in gcc 'g++ -x c++'; do
        $compiler -O2 -Wall -Werror "$PROGRAMS/compatibility/annotated.c" -o annotated
        assert_equal "$compiler, $CPATH, untraced" "0 0 0 0 0 0" "$(./annotated)"
        check "$compiler, $CPATH" env LD_PRELOAD="$LIBRARY"
    done
    gcc -O0 "$PROGRAMS/compatibility/annotated.c" -o annotated -L"$BUILD_DIR" -Wl,-rpath,"$BUILD_DIR" -lfxtprof
    check "linked, $CPATH" env
done
