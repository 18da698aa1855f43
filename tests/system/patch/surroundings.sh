#!/bin/bash
# Patching changes nothing else that a program can see, and is not charged to it.
# shellcheck source=tests/system/patch/lib.sh
source "$(dirname "$0")/lib.sh"
build surroundings surroundings.c -ldl
for number in 1 2; do
    build "plugin$number.so" surroundings.c -DLIBRARY=$number -shared -fPIC -Wl,--build-id=0x0123456789abcdef
done
if is_emulated; then export FXTPROF_MUTE_BELOW=1ms; fi

echo "== the list of modules"
record -P tiny ./surroundings modules
record -P plugin ./surroundings lookups ./plugin1.so
assert_equal "the calls of a library that comes and goes" "plugin 500" "$(counts t.fxt)"

echo "== a library that is replaced, and keeps its build id"
for mode in streaming circular; do
    cp plugin1.so old.so
    cp plugin2.so new.so
    FXTPROF_MODE=$mode record -P plugin ./surroundings replace ./old.so ./new.so
    assert_equal "the calls ($mode)" "plugin 2" "$(counts t.fxt)"
done

echo "== a thread that is there before the runtime starts"
build libearly.so surroundings.c -DLIBRARY=1 -DEARLY_THREAD -shared -fPIC -nostartfiles
build threaded surroundings.c -Wl,--no-as-needed -L. -learly -Wl,-rpath,"$PWD"
record -P afterwards ./threaded plain
if has_oldest_toolchain; then # there the runtime starts from libdl's _init, which comes first
    assert_equal "the calls" "afterwards 1" "$(counts t.fxt)"
else
    assert_match "the exit message" "threaded was not patched: the code may already have been running" "$MESSAGES"
fi

echo "== muting below the deepest call that is remembered"
FXTPROF_MUTE=auto record -P 'main,afterwards,recurs?' ./surroundings deep
assert_match "the next call's parent" $'\nmain>afterwards 1\n' "$(profile_paths t.fxt 2>/dev/null | cut -c1-40)"

end_if_emulated "locks, and this machine's libraries"
echo "== locks on the file and on its pages"
FXTPROF_MUTE=auto record -P 'tin?' ./surroundings locks

echo "== the time of planning"
record -P 'load,module:libstdc++*' ./surroundings load libstdc++.so.6
fxtprof report t.fxt --format json --match load >report.json
jq -e '.rows[0] | .total_ns - .corrected_total_ns > .corrected_total_ns' report.json >/dev/null ||
    fail "planning was charged to the caller of dlopen: $(<report.json)"
