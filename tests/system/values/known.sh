#!/bin/bash
# Values that are known in advance are shown as they are. What the optimizer has removed is unknown.
# shellcheck source=tests/system/values/lib.sh
source "$(dirname "$0")/lib.sh"
need python3

# check SOURCE MOST_UNKNOWN [FLAG...]
check() {
    echo "== $1 (${COMPILER:-gcc} ${OPTIMIZE:--O2} ${*:3})"
    build program "$1" "${@:3}"
    record --args 'v_*' --exclude '*~*' ./program
    fxtprof tree --replay t.fxt >calls
    assert_between "unknown values" 0 "$2" \
        "$(python3 "$SOURCE_DIR/tests/tools/expect_values.py" "$PROGRAMS/values/$1" <calls)"
}

check_all() {
    local is_optimized=1 no_clones=()
    if has_oldest_toolchain; then no_clones=(-fno-ipa-{cp,sra}); fi
    [[ $OPTIMIZE != -O0 ]] || is_optimized=0
    check known.c $((2 + 2 * is_optimized))
    check known.c $((2 + 2 * is_optimized)) -finstrument-functions
    check optimized.c $((19 * is_optimized))
    check classes.cpp 2 "${no_clones[@]}"
}
each_build check_all

# A function's own result is still known if a caller uses it.
check optimized.c 13
assert_match "a clone's result" 'v_half\(pair=[^)]*, after=15\) = 29' "$(replay t.fxt)"
check classes.cpp 2 -finstrument-functions -D_GLIBCXX_USE_CXX11_ABI=0
check optimized.c 40 -flto

end_if_emulated "clang"
need clang
COMPILER=clang check known.c 4 -gdwarf-4 -fcf-protection

# Debian's package of libc++ conflicts with that of libunwind.
is_x86_64 || skip_rest architecture "libc++: only on x86-64"
package() {
    "$SOURCE_DIR/tests/tools/conda_package" "$1" 14.0.6
}
if ! libcxx=$(package libcxx) || ! abi=$(package libcxxabi); then
    skip_rest package "libc++ could not be installed with micromamba"
fi
LD_LIBRARY_PATH=$libcxx/lib:$abi/lib COMPILER=clang check classes.cpp 2 \
    -stdlib=libc++ -isystem "$libcxx/include/c++/v1" -L"$libcxx/lib" -L"$abi/lib" -lc++abi
