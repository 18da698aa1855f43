#!/bin/bash
# fxtprof symbolize: a stripped program's trace must come to read like the unstripped program's.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../../lib.sh"
need gcc strip
need_perfetto
export FXTPROF_QUIET=1

# build NAME [FLAG...]: NAME/app has symbols, NAME-target/app has none.
build() {
    mkdir "$1" "$1-target"
    instrumented "$1/app" "$PROGRAMS/symbols/stripped.c" -Wl,--build-id "${@:2}"
    strip "$1/app" -o "$1-target/app"
}

# Everything that has a name in it, less the times. Offsets in libc depend on what is installed.
timeline() {
    sql "$1" "
        select distinct category, name, extract_arg(arg_set_id, 'source'),
                        extract_arg(arg_set_id, 'name')
        from slice where category in ('function', 'lock')
        union select 'frame', name, null, null from stack_profile_frame
        where name in ('main', 'leak', 'make_lock') or name glob 'app+*'
        order by 1, 2, 3, 4"
}

tables() {
    fxtprof report "$1" --format csv | cut -d, -f1,2 | sort
    fxtprof report "$1" --by heap --format csv | grep -E '^(leak|make_lock|main|app)' | sort
    fxtprof report "$1" --by lock --format csv | cut -d, -f1 | sort
}

build first
traced full.fxt first/app
traced stripped.fxt first-target/app
assert_match "the stripped trace" 'app\+0x' "$(tables stripped.fxt)"

fxtprof symbolize stripped.fxt --debug-dir first -o named.fxt
fxtprof check named.fxt
assert_opens named.fxt
expected=$(timeline full.fxt)
assert_match "the reference" 'contend.[^ ]*stripped.c:[0-9]+' "$expected"
assert_equal "the timeline" "$expected" "$(timeline named.fxt)"
assert_equal "the profile" "$(tables full.fxt)" "$(tables named.fxt)"

fxtprof symbolize named.fxt -o again.fxt
assert_equal "a second time" "$(tables named.fxt)" "$(tables again.fxt)"

# The same name, and the same offsets.
build second -DWORKER=helper
assert_status 1 fxtprof symbolize stripped.fxt --debug-dir second -o refused.fxt 2>message
assert_match "the refusal" 'second/app is another build: its build id is [0-9a-f]+, but' "$(<message)"
assert_status 1 fxtprof symbolize stripped.fxt -o refused.fxt 2>message
assert_match "no symbols" 'found no symbols for .*first-target/app, build id' "$(<message)"
[[ ! -e refused.fxt ]] || fail "a failure left its output"

fxtprof symbolize stripped.fxt --debug-dir second --partial -o partial.fxt
assert_equal "--partial uses no other build" "$(tables stripped.fxt)" "$(tables partial.fxt)"

traced both.fxt bash -c 'first-target/app; second-target/app; true'
fxtprof symbolize both.fxt --debug-dir first --debug-dir second -o named.fxt
assert_equal "two programs of one name" $'worker\t2\nhelper\t2' "$(sql named.fxt "
    select name, count(*) from slice where category = 'function'
    and (name in ('worker', 'helper') or name glob 'app+*') group by name order by min(ts)")"

assert_status 2 fxtprof symbolize stripped.fxt
assert_status 2 fxtprof symbolize stripped.fxt -o stripped.fxt
assert_status 2 fxtprof symbolize stripped.fxt --debug-dir nowhere -o out.fxt
assert_status 1 fxtprof symbolize first/app -o out.fxt
assert_status 1 fxtprof symbolize missing.fxt -o out.fxt
