#!/bin/bash
# Every way of making a process or replacing its image: one trace, and each call counted once.
# shellcheck source=tests/system/processes/lib.sh
source "$(dirname "$0")/lib.sh"

check_ways() {
    local way top='main>in_every_way'
    local paths=("main 5" "main>as_image 4" "$top 1" "$top>by_system 1" "$top>by_popen 1"
        "$top>by_vfork>in_child 2" "$top>by_clone>cloned 1" "$top>by_clone>cloned>in_child 1"
        "$top>by_clone_in_same_memory"{" 1",">cloned 1",">cloned>in_child 20000",">in_parent 20000"})
    for way in fork underscore_fork system_call forkpty; do paths+=("$top>by_$way>in_child 1"); done
    for way in fork underscore_fork system_call forkpty vfork clone posix_spawn; do
        paths+=("$top>by_$way 1" "$top>by_$way>in_parent 1")
    done
    assert_succeeds ways.fxt ./forking ways
    assert_paths ways.fxt "${paths[@]}"
    is_last_cell || return 0
    local by_forkpty=forkpty
    if has_oldest_toolchain; then by_forkpty=fork; fi # which libutil calls in turn
    assert_equal "arrows from parents to children" "$(printf '%s\tforking\n' \
        fork fork clone "$by_forkpty" vfork clone clone posix_spawn system popen)" \
        "$(sql ways.fxt "$WITH_THREAD_SLICE select cause.name, effect.process_name from flow
            join thread_slice cause on cause.id = slice_out
            join thread_slice effect on effect.id = slice_in
            where cause.upid != effect.upid order by cause.ts")"
}

# Its standard input is a pipe that we hold open, so that the untraced child outlives the manager.
check_untraced() {
    local gate
    exec {gate}<>gate
    launch untraced.fxt ./forking untraced <gate 2>traced.err {gate}>&-
    assert_loss untraced.fxt "runs of cat were not traced: its environment drops LD_PRELOAD"
    assert_loss untraced.fxt "runs of forking were not traced"
    assert_no_match "an untraced child kept the session going" "still being traced" "$(<traced.err)"
    exec {gate}>&-
    assert_profile untraced.fxt "main 1" "main>leave_untraced_child"{" 1",">in_parent 1"}
}

check_daemon() {
    local gate
    exec {gate}<>gate
    launch daemon.fxt ./forking daemon 2>traced.err {gate}>&-
    assert_match "message when the daemon has detached" "still being traced" "$(<traced.err)"
    assert_profile daemon.fxt "main 1" "main>as_daemon 1"
    echo >&"$gate"
    wait_until has_calls daemon.fxt in_child 1
    exec {gate}>&-
    assert_profile daemon.fxt "main 1" "main>as_daemon"{" 1",">in_child 1"}
}

check_emulated_ways() {
    local way top='main>in_emulated_ways'
    local paths=("main 2" "main>as_image 1" "$top 1" "$top>by_vfork>in_child 2"
        "$top>by_clone>cloned"{"",">in_child"}" 1")
    for way in fork underscore_fork system_call; do paths+=("$top>by_$way>in_child 1"); done
    for way in fork underscore_fork system_call vfork clone; do
        paths+=("$top>by_$way"{"",">in_parent"}" 1")
    done
    assert_succeeds ways.fxt ./forking emulated
    assert_profile ways.fxt "${paths[@]}"
}

check() {
    if runs_natively "children that share memory, are spawned or are not traced"; then
        check_ways
        check_untraced
    else
        check_emulated_ways
    fi
    check_daemon
    assert_succeeds threads.fxt ./forking threads
    assert_profile threads.fxt "main 1" "main>among_threads"{" 1",">in_child 10",">in_parent 10"}
    runs_natively "an exec that drops the variable by which qemu finds libc" || return 0
    assert_unharmed exec.fxt ./forking exec
    assert_profile exec.fxt "main 2" "main>replace_self 1" "exec_from_thread 1" "main>as_image 1"
}

check_namespaces() {
    assert_succeeds namespaces.fxt ./forking namespaces
    assert_profile namespaces.fxt "main 3" "main>as_image 2" "main>in_namespaces"{" 1",">in_parent 2"} \
        "main>in_namespaces>as_init"{"",">by_fork"{"",">in_child",">in_parent"},">by_posix_spawn"{"",">in_parent"}}" 2"
    assert_equal "processes and arrows" $'7\t6' "$(sql namespaces.fxt "select
        (select count(distinct pid) from process where name = 'forking'), count(*) from flow")"
}

mkfifo gate
across_matrix check processes/forking.c
end_if_emulated "long chains and trees of processes, and pid namespaces"

assert_succeeds chain.fxt ./forking chain
assert_profile chain.fxt "main 1" "main>in_a_chain 1" "in_thread 40"

launch tree.fxt ./forking tree
assert_profile tree.fxt "main 1" "main>in_a_tree"{" 1",">in_child 1980",">in_parent 1980"}
assert_equal "processes and arrows of a tree" $'2001\t2000' "$(sql tree.fxt "select
    (select count(*) from process where name = 'forking'), count(*) from flow")"

if can_unshare "processes in pid namespaces" --pid --mount --fork true; then check_namespaces; fi
