#!/bin/bash
# fxtprof flags: what a program built with the flags then shows in its trace.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../../lib.sh"
need g++ clang++

# traced_functions COMPILER FLAGS: builds and traces the program into app.fxt.
traced_functions() {
    # Through a second shell, as make would pass them.
    sh -c "$1 -O2 $2 \"\$0\" -o app" "$PROGRAMS/symbols/hot_and_tiny.cpp"
    FXTPROF_QUIET=1 traced app.fxt ./app
    fxtprof report app.fxt --format csv | tail -n +2 | sed 's/,[0-9].*//' | LC_ALL=C sort
}

own_functions='(anonymous namespace)::hidden()
get()
get_config()
main
put()
shop::box<long>::operator<<(int)
shop::box<long>::peek() const
shop::scale<long>(long)
shop::tick(int)'

assert_equal "gcc leaves out the library's headers" "$own_functions" \
    "$(traced_functions g++ "$(CC="env gcc -I $PROGRAMS" fxtprof flags)")"

# The limit is generous because a loaded machine may stop the program inside any call.
flags=$(fxtprof flags g++ --from app.fxt --max-ns 100000 2>notes)
assert_match "the summary" 'leaving out 5 of 7 .* 20000 calls  get\(\)' "$(<notes)"
assert_equal "gcc leaves out what is hot, and nothing else" $'get()\nget_config()\nmain\nput()' \
    "$(traced_functions g++ "$flags")"

flags=$(fxtprof flags g++ --from app.fxt --min-calls 20001 2>notes)
assert_equal "nothing is hot" "$(fxtprof flags g++)" "$flags"

assert_equal "clang leaves out inlined calls" "$own_functions" \
    "$(traced_functions clang++ "$(fxtprof flags clang++)")"
flags=$(fxtprof flags clang++ --from app.fxt --max-ns 100000 2>notes)
assert_equal "clang has no list" "$(fxtprof flags clang++)" "$flags"
assert_match "what to do instead" 'no_instrument_function.*shop::tick' "$(<notes)"

for compiler in no-such-compiler true false; do
    assert_status 1 fxtprof flags "$compiler" >output
    assert_equal "output for $compiler" "" "$(<output)"
done
assert_status 1 fxtprof flags --from missing.fxt
assert_status 2 fxtprof flags --min-calls -1
