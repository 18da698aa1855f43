#!/bin/bash
# A seccomp filter from the program's launcher kills neither the program nor the manager.
# shellcheck source=tests/system/processes/lib.sh
source "$(dirname "$0")/lib.sh"

! is_sanitized || skip sanitizer "a sanitizer makes system calls of its own"
instrumented waiting "$PROGRAMS/processes/waiting.c"
exec </dev/null
ulimit -c 0
CALLS=30000 # enough for the writer's background thread

# What any program needs that starts, forks and has threads.
BASIC="access arch_prctl brk clone close execve exit exit_group fstat getegid getgid getuid mmap
    mprotect munmap newfstatat openat pread64 prlimit64 read rseq rt_sigaction rt_sigprocmask
    rt_sigreturn set_robust_list set_tid_address sysinfo wait4 waitid write"

calls_for() {
    sed -nE "s/^ *CALL\(($1), ([a-z0-9_]+),.*/\2/p" "$SOURCE_DIR/protocol/seccomp/probe.c"
}
NEEDED=$(calls_for 'PROVIDER|MANAGER')

# filtered MODE CALLS
filtered() {
    local command=(env FXTPROF_OUTPUT=run.fxt LD_PRELOAD="$LIBRARY")
    [[ $LAUNCHER != record ]] || command=(fxtprof record -o run.fxt)
    under_filter "$1" "$2" "${command[@]}" ./waiting $CALLS 2>traced.err
}

assert_traced() {
    [[ ! -e run.fxt ]] || echo "an earlier file" >run.fxt
    assert_equal "output under $1" "done" "$(filtered "$@" || cat traced.err)"
    assert_equal "calls under $1 ($(<traced.err))" $((3 * CALLS)) "$(calls_of run.fxt work)"
}

check() {
    assert_traced kill perf_event_open
    assert_match "the notes" "forbids these system calls, so they were not used: perf_event_open" \
        "$(fxtprof report run.fxt)"
    assert_traced trap "munlock pidfd_open close_range memfd_create"

    # This fails if any optional call is made without asking, or if a call has no row.
    assert_traced only "$BASIC $NEEDED memfd_create"
    FXTPROF_BUDGET=all assert_traced only "$BASIC $NEEDED shmget shmat shmctl"

    for call in timer_create timer_settime timer_delete sigaltstack; do
        FXTPROF_SAMPLER=timer assert_traced kill $call
        assert_match "the message without $call" "were not sampled: " "$(<traced.err)"
    done

    local status=0 output
    output=$(filtered kill "socket bind") || status=$?
    assert_match "the refusal" '^fxtprof: a seccomp filter forbids .* \(socket, bind\)' "$(<traced.err)"
    if [[ $LAUNCHER == record ]]; then
        assert_equal "record without a needed call" "1 " "$status $output"
    else
        assert_equal "the program without a needed call" "0 done" "$status $output"
    fi
}
each_launcher check

# The unwinder tests memory with one operation of futex, which a filter can single out.
FUTEX_CMP_REQUEUE_PRIVATE=132
echo 'int main(void) { volatile char deep[1 << 16] = ""; return !__builtin_malloc(1 + *deep); }' |
    gcc -O0 -o allocating -x c -
./filtering second $FUTEX_CMP_REQUEUE_PRIVATE fxtprof record -q -o heap.fxt ./allocating
assert_match "the note" "so they were not used: futex" "$(fxtprof report heap.fxt --by heap)"

# A named session's manager does not have the program's filter.
name=test-$$-$RANDOM
at_exit "timeout 10 fxtprof session terminate $name >/dev/null 2>&1"
fxtprof session init $name -o named.fxt
fxtprof session start $name
under_filter only "$BASIC $(calls_for PROVIDER) getrandom" \
    env FXTPROF_SESSION=$name LD_PRELOAD="$LIBRARY" ./waiting $CALLS
fxtprof session terminate $name
# It cannot tell whether the filter allows code to be changed.
if is_patched; then CALLS=0; fi
assert_equal "calls in a named session" $((3 * CALLS)) "$(calls_of named.fxt work)"
assert_equal "temporary files" "" "$(find . -name '*.tmp' -o -name '*.part')"
