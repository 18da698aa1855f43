#!/bin/bash
# Every skip is listed with its reason, and CI allows only those that the machine is to blame for.
# shellcheck source=tests/system/harness/lib.sh
source "$(dirname "$0")/lib.sh"
need make
unset CI TRACE_SAMPLES MAKEFLAGS MAKELEVEL MFLAGS

ends_with 77 'need no-such-tool'
assert_equal "a missing tool" "SKIP: [package] no-such-tool is not installed" "$OUTPUT"
CI=true ends_with 1 'need no-such-tool'
CI=true ends_with 1 'if (skip_part package why); then :; fi'
CI=true ends_with 77 need_samples
TRACE_SAMPLES=missing ends_with 1 need_samples
ends_with 1 'skip mood why'
ends_with 1 'skip "a reason with no kind"'
# shellcheck disable=SC2016 # for the inner test
{
    ends_with 1 ': "$(false)"; skip root why'
    CI=true ends_with 0 ': "$(skip_part kernel why 2>/dev/null)"; skip_part kernel why'
}
assert_equal "a skip in a subshell, listed once" "SKIP: [kernel] why" "$OUTPUT"
EMULATED=1 ends_with 0 'end_if_emulated "the rest"; false'
assert_equal "an early end" "SKIP: [emulator] the rest" "$OUTPUT"

# summary_of STATUS BODY: runs one test as scripts/test would, by automake's own driver.
summary_of() {
    mkdir -p build/tests/system
    write_test build/one.sh "$2"
    cat >build/Makefile <<END
SANITIZE = ${SANITIZE:-}
check:
	"$SOURCE_DIR/build-aux/test-driver" --test-name one --log-file tests/system/one.log \\
		--trs-file tests/system/one.trs -- bash one.sh >/dev/null
	sed -n 's/^:test-result: \(.*\)/# \1: 1/p' tests/system/one.trs >test-suite.log
END
    BUILD_DIR=$PWD/build assert_status "$1" "$SOURCE_DIR/scripts/run-tests" check
}

assert_equal "the summary" "1 passed, 0 failed, 0 skipped
Not checked, by reason, with the tests that were skipped or cut short:
  [kernel] the rest
      one
  [root] a part
      one" "$(summary_of 0 'skip_part root "a part"; skip_rest kernel "the rest"')"
assert_match "a whole skip" $'1 skipped\n.*\n  \\[root\\] all\n +one$' "$(summary_of 0 'skip root all')"
assert_match "a skip with no reason" "gave no reason" "$(summary_of 1 'exit 77')"
# shellcheck disable=SC2016 # for the inner test
{
    assert_match "an unset variable" "an error in its script" "$(summary_of 1 ': "$(echo "$typo")"')"
    assert_match "a sanitizer's report" "a sanitizer wrote.*a race" \
        "$(SANITIZE=on summary_of 1 'echo a race >"${TSAN_OPTIONS##*log_path=}.1"')"
}
