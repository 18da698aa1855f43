#!/bin/bash
# fxtprof.h under each compiler, language and way of linking.
# shellcheck source=tests/system/annotations/lib.sh
source "$(dirname "$0")/lib.sh"
need gcc g++ clang clang++ nm
export FXTPROF_QUIET=1

OFF="verbose 0 evaluated 0 errno 1"
ON="verbose 1 evaluated 1 errno 1"

# build COMPILER FLAG...
build() {
    "$1" -Wall -Wextra -pedantic -Wshadow -Wconversion -Werror -pthread "${@:2}" -o program
}

while read -ra flags; do
    build "${flags[@]}" "$PROGRAMS/annotations/annotations.c"
    assert_equal "${flags[*]}, untraced" "$OFF" "$(./program)"
    assert_equal "${flags[*]}, traced" "$ON" "$(traced trace.fxt ./program)"
    assert_equal "${flags[*]}: names that are not literals" "first first odd second second" \
        "$(fxtprof dump trace.fxt | grep -v string | grep -owE 'first|second|odd' | sort | xargs)"
    assert_equal "${flags[*]}: calls of the header's own" "" \
        "$(profile_paths trace.fxt | matching fxtprof_)"
done <<'END'
gcc -std=c99 -O0 -fno-pie -no-pie -finstrument-functions
gcc -std=c11 -O3 -flto
clang -std=c99 -O0 -finstrument-functions
clang -std=c17 -O2 -fno-pie -no-pie
g++ -x c++ -std=c++11 -O2 -Wold-style-cast -Wuseless-cast -finstrument-functions
clang++ -x c++ -std=c++20 -O2 -Wold-style-cast -fno-pie -no-pie -finstrument-functions
END

build gcc -O2 "$PROGRAMS/annotations/annotations.c" -Wl,--as-needed -L"$BUILD_DIR" -Wl,-rpath,"$BUILD_DIR" \
    -lfxtprof
assert_equal "linked with -lfxtprof" "$ON" "$(FXTPROF_OUTPUT=linked.fxt ./program)"
assert_match "its trace" "answer 42" "$(fxtprof dump linked.fxt)"

build gcc -O2 -static "$PROGRAMS/annotations/annotations.c"
assert_equal "linked statically" "$OFF" "$(./program)"

for compiler in gcc "clang++ -x c++"; do
    # shellcheck disable=SC2086 # a command and its flags
    build $compiler -O0 -DNFXTPROF "$PROGRAMS/annotations/annotations.c"
    assert_equal "NFXTPROF, traced" "$OFF" "$(traced trace.fxt ./program)"
    assert_equal "what NFXTPROF leaves" 0 "$(nm program | matching -c fxtprof)"
done

{
    echo '#include <fxtprof.h>'
    echo "void f(void) { FXTPROF_INSTANT(\"a\", \"b\"$(printf ', FXTPROF_NULL("%s")' {1..16})); }"
} >sixteen.c
for language in c c++; do
    assert_match "a sixteenth argument in $language" "at most 15 arguments" \
        "$(assert_status 1 gcc -x "$language" -fsyntax-only sixteen.c 2>&1)"
done
