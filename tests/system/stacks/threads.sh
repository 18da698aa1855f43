#!/bin/bash
# Threads in any number, on the smallest stacks and under limits on memory.
# shellcheck source=tests/matrix.sh
source "$(dirname "$0")/../../matrix.sh"

# run MODE COUNT [WRAPPER...]
run() {
    assert_succeeds run.fxt "${@:3}" ./threads "$1" "$2"
    assert_equal "paths ($1)" "$(printf '%s\n' "main 1" "work $2" "work>leaf $(($2 * 10))")" \
        "$(profile_paths run.fxt)"
}

check() {
    run in-turn 100
    run at-once 20
}
across_matrix check stacks/threads.c
need_perfetto

threads_with_calls() {
    sql run.fxt "select count(distinct track_id) from slice where name = 'work'"
}

run renamed 2
assert_equal "names in Perfetto" $'first\nleader\nsecond' \
    "$(sql run.fxt "select name from thread where tid != 0 order by name")"
end_if_emulated "thousands of threads, and limits on memory"

run in-turn 10000
assert_between "peak KiB with 10,000 threads in turn" 1 12000 "$(<peak)"
assert_equal "threads in Perfetto" 10000 "$(threads_with_calls)"

LAUNCHER=record run at-once 1000
assert_between "peak KiB with 1,000 threads at once" 1 64000 "$(<peak)"
assert_equal "threads in Perfetto" 1000 "$(threads_with_calls)"

check_limits() {
    run limited 200
    run at-once 200 prlimit --as=$((256 << 20))
    run one-more 200 prlimit --as=$((256 << 20))
    # The limit on locked memory holds only for those without the capability.
    local unprivileged=()
    if ((EUID == 0)); then unprivileged=(setpriv --bounding-set -ipc_lock); fi
    # There each part of glibc takes 2 MiB of addresses, which count, and the library needs libdl.
    if has_oldest_toolchain; then return; fi
    run locked 16 "${unprivileged[@]}" prlimit --memlock=$((8 << 20))
    assert_between "peak KiB after mlockall" 1 12000 "$(<peak)"
}
need prlimit setpriv
each_launcher check_limits

# The manager must share the namespace, so the whole launch is inside it.
if can_unshare "threads that reuse an id" -pf --mount-proc sh -c 'echo 9 >/proc/sys/kernel/ns_last_pid'; then
    unshare -Urpf --mount-proc fxtprof record -q -o run.fxt -- ./threads same-id 5
    assert_paths run.fxt "main 1" "work 5" "work>leaf 50"
fi
