#!/bin/bash
# Fortran procedures have the names that their source has.
# shellcheck source=tests/system/symbols/lib.sh
source "$(dirname "$0")/lib.sh"
need gfortran jq
need_perfetto

at() { echo "heat.f90:$(line_of heat.f90 "$1")"; }

for flags in -O2 '-O2 -flto' -O0; do
    # shellcheck disable=SC2086 # a list of flags
    gfortran $flags -g -finstrument-functions -Wl,--build-id "$SOURCES/heat.f90" -o app
    record ./app
    assert_equal "$flags" "heat::relax 1 $(at 'subroutine relax') app
inner 1 $(at 'subroutine inner') app
plain 1 $(at 'subroutine plain') app
solver 1 $(at 'program solver') app" "$(functions | grep -v '^main ')"
    assert_match "the stack, $flags" \
        "^main [^;]*;solver [^;]*;heat::relax [^;]*;inner \($(at 'allocate')[^;]*$" "$(stack_of 777)"
done

assert_symbolizes app
assert_equal "ONLY" "heat::relax, inner, plain" "$(recorded --only 'heat::*,plain' ./app)"
assert_equal "ONLY, by symbol" "heat::relax, inner, plain" \
    "$(recorded --only __heat_MOD_relax,plain_ ./app)"
assert_equal "EXCLUDE" "inner, main" "$(recorded --exclude solver,plain,heat::relax ./app)"
assert_equal "TRIGGER" solver "$(triggered solver ./app)"

record ./app
assert_match "flags --from" 'function-list=(.*,)?relax(,|$)' \
    "$(fxtprof flags gfortran --from t.fxt --min-calls 1 --max-ns 10000000000 2>messages)"

gfortran -fopenmp -g -finstrument-functions "$SOURCES/heat.f90" -o app
assert_match "an OpenMP region" '^solver\._omp_fn\.0 ' \
    "$(nm app | awk '/_omp_fn/ { print "function app", $1 }' | "$BUILD_DIR/tests/tools/resolve")"

# Only DWARF tells such a symbol from that of a C function.
echo 'void plain_(void) {} int main(void) { plain_(); }' >c.c
gcc -g -finstrument-functions c.c -o c
assert_equal "C" "main, plain_" "$(recorded ./c)"
