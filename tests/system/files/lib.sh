# shellcheck shell=bash
# For the tests of commands that work on any trace file. Read it instead of lib.sh.
# shellcheck source=tests/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../lib.sh"
export LC_ALL=C

# make_trace FILE [LINE...]: the lines, or else standard input, are as tools/make_trace.c says.
make_trace() {
    if (($# > 1)); then printf '%s\n' "${@:2}"; else cat; fi | "$BUILD_DIR/tests/tools/make_trace" >"$1"
}

# words HEX...: prints each as a little-endian word.
words() {
    local word shift
    for word; do
        for ((shift = 0; shift < 64; shift += 8)); do
            printf '%b' "\\x$(printf %02x $((0x$word >> shift & 255)))"
        done
    done
}

# refuses STATUS REGEX ARGUMENT...: fxtprof exits so, with such a message.
refuses() {
    local status=0 said
    said=$(fxtprof "${@:3}" 2>&1) || status=$?
    assert_equal "exit status of fxtprof ${*:3}, which said: $said" "$1" "$status"
    assert_match "fxtprof ${*:3}" "$2" "$said"
}

count_records() {
    fxtprof dump "$1" 2>/dev/null | matching -c "^ *[0-9]*  $2"
}
