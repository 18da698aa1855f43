# shellcheck shell=bash
# For the tests of the harness. Read this in place of tests/lib.sh.
# shellcheck source=tests/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../lib.sh"
export SOURCE_DIR BUILD_DIR

# write_test FILE BODY
write_test() {
    printf 'source %q\n%s\n' "$SOURCE_DIR/tests/lib.sh" "$2" >"$1"
}

# ends_with STATUS BODY: a test with that body exits so. What it printed is then in $OUTPUT.
ends_with() {
    local status=0
    write_test inner.sh "$2"
    OUTPUT=$(bash inner.sh 2>&1 </dev/null) || status=$?
    [[ $status == "$1" ]] || fail "status $status and not $1 from: $2"$'\n'"$OUTPUT"
}
