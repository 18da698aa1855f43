# shellcheck shell=bash
# For the tests of what release 0.1 offered. They must pass on that release too, so they use nothing
# of a build but the programs that it installs. Read this in place of tests/lib.sh.
# shellcheck source=tests/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../lib.sh"
need jq

RELEASE=$SOURCE_DIR/tests/system/compatibility/0.1
export CPATH=$RELEASE
export ALL=$SOURCE_DIR/tests/traces/1/all.fxt BUDGETED=$SOURCE_DIR/tests/traces/1/budgeted.fxt
NAME=compatibility-$$-$RANDOM
at_exit "timeout 10 fxtprof session terminate $NAME >/dev/null 2>&1"

# Each line of options.txt has a command, a long option and perhaps a short one.
declare -A SHORT_FORM=()
while read -r command long short; do
    SHORT_FORM["$command $long"]=${short:-$long}
done <"$RELEASE/options.txt"

# Runs fxtprof, and logs the options that it was given. With SPELLING=short, each is first replaced
# by its short form.
fxtprof() {
    local name=${1:-} word words=()
    [[ $name != session ]] || name+=-${2:-}
    for word; do
        if [[ -n ${SHORT_FORM["$name $word"]:-} ]]; then
            [[ ${SPELLING:-} != short ]] || word=${SHORT_FORM["$name $word"]}
            echo "$name $word" >>"$STATE_DIR/used"
        fi
        words+=("$word")
    done
    timeout 60 fxtprof "${words[@]}"
}

in_both_spellings() {
    SPELLING=long "$@"
    SPELLING=short "$@"
}

# assert_all_used REGEX [EXCEPT_REGEX]: the test has used each option on those lines of options.txt,
# in each of its forms.
assert_all_used() {
    grep -Ee "$1" "$RELEASE/options.txt" | grep -vEe "${2:-^$}" |
        awk '{ for (i = 2; i <= NF; i++) print $1, $i }' >promised
    assert_equal "options that the test does not use" "" "$(matching -vxFf "$STATE_DIR/used" promised)"
}

# assert_extends WHAT STORED ACTUAL: each stored line is there, perhaps with more words at its end.
assert_extends() {
    assert_equal "$1" "$2" "$(STORED=$2 awk '
        BEGIN { split(ENVIRON["STORED"], stored, "\n") }
        { print index($0, stored[NR] " ") == 1 ? stored[NR] : $0 }' <<<"$3")"
}

# For jq: the keys of an object in order, each with the type of its value.
export KEYS='def keys_and_types: to_entries | map("\(.key):\(.value | type)") | join(" ");'

# from_report TRACE FILTER [OPTION...]: what a jq filter makes of the report.
from_report() {
    fxtprof report "$1" --format json "${@:3}" 2>/dev/null | jq -r "$2"
}

# serve_stripped PROGRAM: strips it, and puts its symbols in ./symbols and in a folder that stands in
# for a debuginfod server.
serve_stripped() {
    local id
    id=$(readelf -n "$1" | awk '/Build ID/ { print $3 }')
    install -D "$1" "symbols/.build-id/${id:0:2}/${id:2}.debug"
    install -D "$1" "server/buildid/$id/debuginfo"
    strip "$1"
    export DEBUGINFOD_URLS=file://$PWD/server DEBUGINFOD_CACHE_PATH=$PWD/cache
}
