#!/bin/bash
# Constructors, destructors and exit handlers are recorded, and exit may come while threads spin.
# shellcheck source=tests/system/processes/lib.sh
source "$(dirname "$0")/lib.sh"

# The functions that the compilers make up differ between them, and are left out.
check() {
    assert_succeeds run.fxt ./early_and_late
    assert_equal "call paths" "$(printf '%s\n' "early_thread 1" "exit_handler 1" \
        "library_constructor 1" "library_destructor 1" "main 1" "program_constructor 1" \
        "program_destructor 1" "spin some" "static_destructor 1" "tls_destructor 2")" \
        "$(profile_paths run.fxt | without_parameters | sed -E 's/^spin [0-9]+$/spin some/' |
            grep -Ev 'GLOBAL|static_initialization|TLS (wrapper|init)|cxx_global_var_init|tls_init|>atexit|Farewell [0-9]' |
            sed 's/.*Farewell>//' | LC_ALL=C sort)"
}

build_then_check() {
    instrumented libearly.so "$PROGRAMS/processes/early_library.c" -shared -fPIC
    instrumented early_and_late "$PROGRAMS/processes/early_and_late.cpp" -L. -learly "-Wl,-rpath,$PWD"
    each_launcher check
}

export FXTPROF_BUDGET=20k
each_build build_then_check
need_perfetto
assert_opens run.fxt
