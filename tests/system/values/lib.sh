# shellcheck shell=bash
# What the tests of values share. Each records into t.fxt.
# shellcheck source=tests/matrix.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../matrix.sh"
# shellcheck source=tests/record.sh
source "$SOURCE_DIR/tests/record.sh"
need_patching

# build OUTPUT SOURCE [FLAG...]: with $COMPILER (gcc) at $OPTIMIZE (-O2), and without hooks.
build() {
    local compiler=${COMPILER:-gcc}
    [[ $2 != *.cpp ]] || set -- "$@" -std=c++17
    [[ $2 != *.cpp ]] || compiler=$(cxx_of "$compiler")
    "$compiler" "${OPTIMIZE:--O2}" -g -pthread -D_GNU_SOURCE -o "$1" "$PROGRAMS/values/$2" "${@:3}"
}

# replay [TRACE [OPTION...]]: each call, indented by its depth.
replay() {
    fxtprof tree --replay "${@:-t.fxt}" | sed -nE '/waiting for fxtprof$/d; s/^ *[0-9]+\.[0-9]{9} +[^ ]+ [^ ]+  //p'
}
