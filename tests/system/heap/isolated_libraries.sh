#!/bin/bash
# Libraries of RTLD_DEEPBIND and dlmopen behave as they do untraced, and their blocks, calls and
# waits are seen.
# shellcheck source=tests/system/heap/lib.sh
source "$(dirname "$0")/lib.sh"

# The host finds them by its RUNPATH.
mkdir plugins
uninstrumented host "$PROGRAMS/heap/isolated_host.c" -Wl,-rpath,"$PWD/plugins"
PLUGIN=("$PROGRAMS/heap/isolated_plugin.c" -shared -fPIC -fno-builtin)
instrumented plugins/hooked.so "${PLUGIN[@]}"
uninstrumented plugins/plain.so "${PLUGIN[@]}" -fno-plt -Wl,-z,relro,-z,now
uninstrumented plugins/no_init.so "${PLUGIN[@]}" -nostartfiles
uninstrumented plugins/own_malloc.so "${PLUGIN[@]}" -DOWN_MALLOC

# follows ARGUMENT...: the host runs the library twice.
follows() {
    echo "== $*" >&2
    assert_equal "its output" "$(./host "$@")" "$(launch run.fxt ./host "$@" 2>messages)"
    assert_equal "its leak" "leaky 2 1000 1000 2" "$(heap_of run.fxt leaky)"
    assert_match "no other" " 1000 2$" "$(heap_totals run.fxt)"
    assert_match "the copies" "[a-z] 200 1600 0 0" "$(heap_of run.fxt strdup balanced)"
    assert_match "its wait" "plugin_lock" "$(fxtprof report run.fxt --by lock)"
    assert_match "a descriptor that it reuses" "/two,[a-z_.0-9]+,2,4," "$(fxtprof report run.fxt --by io --format csv)"
}

for scope in deep namespace; do
    if [[ $scope == namespace ]] && has_oldest_toolchain; then
        assert_succeeds run.fxt ./host namespace now hooked.so
        assert_match "the note" "dlmopen loads is followed only from glibc 2.35" "$(fxtprof report run.fxt)"
        skip_rest toolchain "following dlmopen"
    fi
    for binding in now lazy; do
        follows $scope $binding hooked.so
        assert_equal "its calls" "2 2" "$(calls_of run.fxt balanced) $(calls_of run.fxt contend)"
        follows $scope $binding own_malloc.so
    done
    follows $scope lazy no_init.so
    follows $scope lazy plain.so "$PWD/plugins/hooked.so"
done

uninstrumented wrapper.so "$PROGRAMS/heap/dlopen_wrapper.c" -shared -fPIC
uninstrumented wrapped_host "$PROGRAMS/heap/isolated_host.c" -Wl,--no-as-needed "$PWD/wrapper.so"
assert_succeeds run.fxt ./wrapped_host deep lazy plugins/hooked.so
assert_match "behind a wrapper of dlopen" " 1000 2$" "$(heap_totals run.fxt)"

# Which malloc this one will be bound to is not known.
assert_succeeds run.fxt ./host namespace lazy plain.so "$PWD/plugins/own_malloc.so"
assert_match "a doubt" "frees may have been missed" "$(fxtprof report run.fxt | tr -s ' \n' ' ')"

need_patching
for scope in deep namespace; do
    FXTPROF_PATCH=auto follows $scope lazy plain.so
    assert_equal "its patched calls" "2 2" "$(calls_of run.fxt balanced) $(calls_of run.fxt contend)"
done
end_if_emulated "clang's exceptions, and a program with jemalloc"

need clang++
COMPILER=clang instrumented plugins/throwing.so "$PROGRAMS/heap/throwing_plugin.cpp" -shared -fPIC
for scope in deep namespace; do
    assert_succeeds run.fxt ./host $scope lazy throwing.so
    assert_equal "calls that no exit hook ends" $'work 2\nwork>thrower 20' "$(profile_paths run.fxt | without_parameters)"
done

# The library's malloc is libc's, and not the program's.
jemalloc=$(gcc -print-file-name=libjemalloc.so.2)
[[ -f $jemalloc ]] || skip_rest package "jemalloc is not installed"
uninstrumented host "$PROGRAMS/heap/isolated_host.c" -Wl,-rpath,"$PWD/plugins",--no-as-needed "$jemalloc"
follows deep lazy own_malloc.so
