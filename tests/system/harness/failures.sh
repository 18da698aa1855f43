#!/bin/bash
# A command that fails anywhere in a test fails the test, unless the test asks for its status.
# shellcheck source=tests/system/harness/lib.sh
source "$(dirname "$0")/lib.sh"
need pgrep

while read -r body; do
    ends_with 1 "$body"$'\ntrue'
    [[ $OUTPUT == *"FAIL: "* ]] || fail "no message from: $body"
done <<'END'
false
assert_equal calls 0 "$(calls_of missing.fxt main)"
assert_equal paths "" "$(profile_paths missing.fxt)"
: "$(false)"
: "$(false; true)"
: "$(false | cat)"
: "$(echo "$(echo "$(false)")")"
: "$(fail inside)" 2>/dev/null
assert_status 1 true >/dev/null 2>&1
: "$(no-such-tool 2>/dev/null)"
: "$(matching x missing)"
: "$(until_closed false)"
f() { local x=$(false); }; f
f() { return 3; }; : "$(f)"
export X=$(false)
list=("$(false)" "$(true)")
for word in $(false); do :; done
case $(false) in *) ;; esac
[[ $(false) == "" ]]
cat <<<"$(false)"
cat <(false)
read -r word < <(echo early; sleep 0.3; false)
false | true
{ false; true; } | true
(false; true)
{ false; true; } & wait
(fail inside) || true
f() { assert_equal what 1 2; }; if x=$(f); then :; fi
at_exit true; : "$(false)"
sh -c 'exit 77'
assert_match what a b
assert_no_match what a a
assert_no_match what '(' a
assert_between what 1 2 3
assert_between what 0 2 ''
assert_measured what 0 2 ''
: "$(false)"; assert_measured what 1 2 3
assert_status 1 true
END

# A test that misses a measurement runs again, three times at most. Any other failure is final.
tries() {
    rm -f count
    write_test inner.sh "echo >>$PWD/count; try=\$(wc -l <$PWD/count); $2"
    assert_status "$1" "$SOURCE_DIR/tests/run-test" inner.sh >/dev/null 2>&1
    wc -l <count
}
# shellcheck disable=SC2016 # for the inner test
{
    assert_equal "tries until it holds" 2 "$(tries 0 'assert_measured what 2 9 $try')"
    assert_equal "tries if it never does" 3 "$(tries 1 'assert_measured what 4 9 $try')"
    assert_equal "tries after another failure" 1 "$(tries 1 'assert_between what 2 9 $try')"
}

while read -r body; do
    ends_with 0 "$body"
done <<'END'
false || true
x=$(false) || [[ $? == 1 ]]
if x=$(false | cat); then fail taken; fi
: "$(assert_status 1 false)"
assert_equal count 0 "$(matching -c x /dev/null)"
until_closed env --default-signal=PIPE yes | head -n 1
sleep 100 &
END

# shellcheck disable=SC2016 # for the inner test
ends_with 1 'f() {
    : "$(sh -c "exit 3" | cat)"
}
f'
assert_match "the place of a failure" 'FAIL: status 3 0 at inner.sh:3, from inner.sh:5' "$OUTPUT"

ends_with 1 'at_exit "echo second"; at_exit "false; echo first"; pwd; false'
assert_match "commands at exit, after a failure" $'^(/[^\n]*)\nfirst\nsecond\n' "$OUTPUT"
[[ ! -e ${BASH_REMATCH[1]} ]] || fail "the scratch folder is left"

# A benchmark must not meet its target with a figure from a run that failed.
# shellcheck disable=SC2016 # for the suite
echo 'verdict memory "$(false; echo 1)" "<=" 256 MB' >suite.sh
mkdir build
suite=$(realpath --relative-to="$SOURCE_DIR/bench/suites" suite)
BUILD_DIR=$PWD/build assert_status 1 "$SOURCE_DIR/bench/run" "$suite" >bench.out 2>&1
assert_match "the benchmark's failure" 'FAIL: status 1 at suite.sh:1' "$(<bench.out)"
