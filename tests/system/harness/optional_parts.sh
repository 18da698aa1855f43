#!/bin/bash
# configure leaves out the unit tests whose libraries are missing. That is a skip like any other.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../../lib.sh"

grep -q '^CRITERION_LIBS = .' "$BUILD_DIR/Makefile" ||
    skip package "all unit tests: this build has no Criterion"
if can_patch "the unit tests of the search for hooks"; then
    grep -q '^am__append_[0-9]* = tests/unit/test-disasm$' "$BUILD_DIR/Makefile" ||
        fail "make does not run tests/unit/test-disasm"
fi
