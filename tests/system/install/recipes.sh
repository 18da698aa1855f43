#!/bin/bash
# The manual's recipes for Make, CMake, Meson and pkg-config, against a moved installation.
# shellcheck source=tests/system/install/lib.sh
source "$(dirname "$0")/lib.sh"
need cmake meson ninja pkg-config g++ clang
unset CC CXX CFLAGS CXXFLAGS CPPFLAGS LDFLAGS

install_staged
link_usual_prefix
eval "$(from_manual 'Instrumenting a project' sh)"
assert_equal "pkg-config's version" "$(fxtprof --version)" "fxtprof $(pkg-config --modversion fxtprof)"
assert_equal "the file to preload" "$libdir/libfxtprof.so" \
    "$(realpath "$(pkg-config --variable=preload fxtprof)")"

# follow HEADING [LANGUAGE FILE]
follow() {
    mkdir "$SCRATCH/$1"
    cd "$SCRATCH/$1"
    cp "$PROGRAMS/install/installed.c" app.c
    (($# == 1)) || from_manual "$1" "$2" >"$3"
    bash -ec "$(from_manual "$1" sh)"
    assert_equal "$1: calls" $'main 1\nmain>step 3' "$(profile_paths app.fxt | grep -E '^main(>step)? ')"
    assert_equal "$1: annotations" 3 "$(fxtprof dump app.fxt | grep -c ' instant .*"stepped"')"
    (($# == 1)) || assert_equal "$1: links to the library" "" \
        "$(find . -name app -type f -exec readelf -d {} + | matching libfxtprof)"
}
follow Make make Makefile
follow CMake cmake CMakeLists.txt
follow Meson meson meson.build
follow pkg-config

echo "== CMake: a compiler for each language, libraries, EVERY_CALL, LINK and versions"
mkdir "$SCRATCH/mixed"
cd "$SCRATCH/mixed"
cp "$PROGRAMS/install/installed.c" app.cpp
for name in plain every untouched; do echo "int $name(void) { return 0; }" >$name.c; done
cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.13)
project(mixed C CXX)
foreach(version 0.0...<0.1 0.0...0.0.9 999)
  find_package(fxtprof ${version} QUIET)
  if(fxtprof_FOUND)
    message(FATAL_ERROR "fxtprof passes for version ${version}")
  endif()
endforeach()
find_package(fxtprof 0.1...999 REQUIRED)
find_package(fxtprof REQUIRED)

add_library(every STATIC every.c)
add_library(untouched STATIC untouched.c)
add_executable(app app.cpp plain.c)
target_link_libraries(app every untouched)
target_link_libraries(untouched PRIVATE every)
fxtprof_instrument(app)
fxtprof_instrument(every EVERY_CALL LINK)
END
CC=clang CXX=g++ cmake -S . -B build -G Ninja -DCMAKE_EXPORT_COMPILE_COMMANDS=ON
cmake --build build
flags_for() {
    grep "\"command\".*/$1\"" build/compile_commands.json | matching -oE -- '-finstrument[a-z-]*' | xargs
}
assert_equal "clang's flags" -finstrument-functions-after-inlining "$(flags_for plain.c)"
assert_equal "g++'s flags" "-finstrument-functions -finstrument-functions-exclude-file-list" \
    "$(flags_for app.cpp)"
assert_equal "flags with EVERY_CALL" -finstrument-functions "$(flags_for every.c)"
assert_equal "flags of a target that links an instrumented one" "" "$(flags_for untouched.c)"
FXTPROF_OUTPUT=linked.fxt build/app
assert_equal "calls without a preload" 1 "$(calls_of linked.fxt main)"
