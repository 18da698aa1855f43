#!/bin/bash
# A running process, and a program that cannot take the preload, are observed from the outside.
# shellcheck source=tests/system/cpu/lib.sh
source "$(dirname "$0")/lib.sh"
need pgrep
need_perf
need_perfetto

build observed observed.c
build static observed.c -static
build unoptimized observed.c -O0 -fno-omit-frame-pointer
gcc -O1 -o under_filter "$PROGRAMS/processes/under_filter.c"
mkfifo input

# start COMMAND...: sets $PID, and $INPUT to a descriptor for the command's input.
start() {
    : >said
    "$@" <input >said 2>messages &
    PID=$!
    exec {INPUT}>input
    wait_until grep -q ready said
}

# assert_ends STATUS PID
assert_ends() {
    assert_status "$1" wait "$2"
}

finish() {
    echo q >&"$INPUT"
    exec {INPUT}>&-
    assert_ends 7 "$PID"
}

# attach [OPTION...]: observes $PID in the background, and sets $RECORDER.
attach() {
    : >messages
    fxtprof record -o t.fxt --pid "$PID" "$@" 2>messages {INPUT}>&- &
    RECORDER=$!
    wait_until grep -q observing messages
}

assert_whole() {
    assert_ends 0 "$RECORDER"
    assert_match "the exit message" "wrote t.fxt .*observed [0-9,]+ thread" "$(<messages)"
    fxtprof check t.fxt >check.out 2>&1 || fail "$(<check.out)"
}

# waits FILTER: of the rows of the report by stack.
waits() {
    fxtprof report t.fxt --by lock-stack --top 0 --format json | jq -r ".rows | $1"
}

# calls FILTER: the same for I/O and sleeps.
calls() {
    fxtprof report t.fxt --by io-stack --format json | jq -r ".rows | $1"
}

# wait_in FUNCTION: the object, the call and the kind.
wait_in() {
    waits "map(select(.waiter == \"$1\") | [.lock, .call, .kind] | join(\" \")) | unique[]"
}

names() {
    fxtprof report t.fxt --by thread --top 0 --format json |
        jq -r '[.rows[] | .process + "/" + .thread] | sort | join(" ")'
}

names_in_perfetto() {
    sql t.fxt "select group_concat(name, ' ') from (select process.name || '/' || thread.name as name
        from thread join process using (upid) where tid > 0 order by 1)"
}

# assert_names NAME...: each is process/thread.
assert_names() {
    local expected
    expected=$(printf '%s\n' "$@" | LC_ALL=C sort | xargs)
    assert_equal "the threads in the report" "$expected" "$(names)"
    assert_equal "the threads in Perfetto" "$expected" "$(names_in_perfetto)"
}

has_child() {
    pgrep -P "$1" >/dev/null
}

# Whether the manager has events of perf for more than its own rings, of which it has two for a CPU.
is_followed() {
    local manager events
    manager=$(pgrep -f "fxtprof-manager --observe $PID ") || return 1
    events=$(find "/proc/$manager/fd" -lname '*perf_event*' 2>/dev/null | wc -l) || return 1
    ((events >= 2 * $(getconf _NPROCESSORS_ONLN) * 6))
}

assert_stack_of_locker() {
    assert_match "the stack of a function that needs the frame pointer" \
        'start_thread[^;]*;want_table [^;]*;update_table [^;]*$|;[^;]*\+0x[^;]*;want_table [^;]*;update_table [^;]*$' \
        "$(waits 'map(select(.lock == "table_lock"))[0].waiter_stack')"
}

end_unless_waits_are_visible() {
    local scope=/proc/sys/kernel/yama/ptrace_scope
    if [[ ! -e $scope || $(<"$scope") == 0 ]] || ((EUID == 0)); then return 0; fi
    skip_rest kernel "the waits of observed processes: Yama forbids reading them"
}

# refused STATUS REGEX OPTION...
refused() {
    assert_status "$1" ${AS:+"$AS"} fxtprof record -o refused.fxt "${@:3}" 2>messages
    assert_match "the refusal of ${*:3}" "$2" "$(<messages)"
    [[ ! -e refused.fxt ]] || fail "${*:3} left a trace"
}

check_refusals() {
    local thread ended
    start ./observed idle 1
    thread=$(find "/proc/$PID/task" -mindepth 1 -maxdepth 1 ! -name "$PID" -printf %f)
    refused 1 "it is a thread of process $PID; use --pid $PID" --pid "$thread"
    refused 2 "-P .* needs our library" --pid "$PID" -P auto
    refused 2 "--sampler timer .* needs our library" --pid "$PID" --sampler timer
    refused 2 "takes no command" --pid "$PID" true
    refused 2 "--duration 0 is not valid" --pid "$PID" --duration 0
    refused 2 "--duration soon is not valid" --pid "$PID" --duration soon
    refused 2 "--pid 0 is not valid" --pid 0
    refused 2 "--duration needs --pid" --duration 1s true
    ended=$PID
    finish
    refused 1 "cannot observe $ended: there is no such process" --pid "$ended"
}

check_running_process() {
    local short long
    start ./observed mixed
    attach
    wait_until is_followed
    printf tc >&"$INPUT"
    wait_until has_child "$PID"
    sleep 1
    kill -INT "$RECORDER"
    assert_whole
    finish
    assert_names observed/{observed,computer,locker,worker,napper,brief} sleep/sleep
    assert_measured "the share of the thread that computes" 80 100 "$(share_of compute total)"
    assert_equal "a lock" "table_lock pthread_mutex_lock stuck" "$(wait_in update_table)"
    assert_match "a condition" "^queue_filled pthread_cond_wait idle$" "$(wait_in await_work)"
    assert_match "a descriptor" "$PWD/input read io" "$(calls '.[] | select(.function == "obey_input") | [.target, .call, .kind] | join(" ")')"
    assert_match "a child" "a child's end wait4 idle" "$(calls '.[] | [.target, .call, .kind] | join(" ")')"
    assert_stack_of_locker
    short=$(calls 'map(select(.function == "short_nap").wait_ns) | add // 0')
    long=$(calls 'map(select(.function == "long_nap").wait_ns) | add // 0')
    assert_measured "the share of the naps that are 7 times as long" 65 99 $((100 * long / (short + long)))
    assert_match "the report" "estimates, from polling.*held by thread $PID \(observed\)" \
        "$(fxtprof report t.fxt --by lock)"
    assert_match "the table of calls" "observed from outside" "$(fxtprof report t.fxt --by function)"
    assert_equal "advice to patch" 0 "$(fxtprof report t.fxt | matching -c -e '-P auto')"
    assert_equal "what most of each thread's time is" "lock_ns io_ns idle_ns" \
        "$(fxtprof report t.fxt --by thread --format json | jq -r '[("locker", "observed", "napper") as $name |
            .rows[] | select(.thread == $name) | {running_ns, lock_ns, io_ns, idle_ns} |
            to_entries | max_by(.value).key] | join(" ")')"
    assert_opens t.fxt
    assert_equal "a wait's slice, the resident size and the scheduling" $'contention futex 1\t1\t1' \
        "$(sql t.fxt "select extract_arg(arg_set_id, 'wait') || ' ' ||
                extract_arg(arg_set_id, 'system_call') || ' ' || (dur > 1e9) as wait,
            (select max(value) > 1e5 from counter join counter_track t on t.id = track_id
                where t.name like 'resident%') as resident,
            (select sum(dur) > 1e8 from sched join thread using (utid) where name = 'computer') as ran
            from slice where name = 'pthread_mutex_lock'")"
}

check_endings() {
    start ./unoptimized mixed
    record --pid "$PID" --duration 200ms
    assert_measured "milliseconds" 200 10000 \
        "$(waits 'map(select(.lock == "table_lock"))[0].wait_ns / 1e6 + 20 | round')"
    assert_stack_of_locker
    assert_no_match "stacks that need frame pointers" "more frames" "$(waits '.[].waiter_stack')"

    attach --start paused
    for _ in 1 2; do
        fxtprof session start "$PID"
        fxtprof session stop "$PID"
    done
    kill -TERM "$RECORDER"
    assert_whole
    assert_names unoptimized/{unoptimized,computer,locker,worker,napper}

    rm t.fxt
    attach
    kill -KILL "$RECORDER"
    assert_ends 137 "$RECORDER"
    wait_until test -s t.fxt
    fxtprof check t.fxt >check.out 2>&1 || fail "$(<check.out)"

    attach --budget all
    finish
    assert_whole
}

check_without_main_thread() {
    start ./observed mixed
    printf m >&"$INPUT"
    wait_until grep -q "^State:.Z" "/proc/$PID/status"
    record --pid "$PID" --duration 300ms
    kill "$PID"
    assert_ends 143 "$PID"
    exec {INPUT}>&-
    assert_measured "samples once the main thread has ended" 70 100 "$(share_of compute total)"
    assert_stack_of_locker
}

check_exec() {
    start fxtprof record -o t.fxt ./static idle 1
    sleep 0.2
    printf e >&"$INPUT"
    exec {INPUT}>&-
    assert_ends 0 "$PID"
    assert_names cat/cat cat/idler
    assert_match "a wait from before the exec" queue_filled "$(wait_in await_work)"
}

check_deadlock() {
    start fxtprof record -o t.fxt ./static deadlock
    sleep 0.3
    kill -TERM "$PID"
    assert_ends 143 "$PID"
    exec {INPUT}>&-
    assert_equal "the deadlock of a static program" "index_lock table_lock" \
        "$(waits 'map(select(.kind == "deadlock").lock) | sort | join(" ")')"
}

# check_static NAMES COMMAND...
check_static() {
    start fxtprof record -o t.fxt "${@:2}"
    sleep 0.4
    printf tc >&"$INPUT"
    finish
    assert_match "the cause" "runs of static were not traced: it is statically linked" "$(<messages)"
    # shellcheck disable=SC2086 # they are words
    assert_names $1 static/{static,computer,locker,worker,napper,brief} sleep/sleep
    assert_measured "the share of the thread that computes" 70 100 "$(share_of compute total)"
    assert_equal "a lock" "table_lock pthread_mutex_lock contention" "$(wait_in update_table)"
    assert_stack_of_locker
    assert_opens t.fxt
}

check_go() {
    cat >reader.go <<'END'
package main

import (
	"os"
	"syscall"
)

//go:noinline
func readInput() { syscall.Read(0, make([]byte, 1)) }

func main() {
	os.Stdout.WriteString("ready\n")
	readInput()
	os.Exit(7)
}
END
    CGO_ENABLED=0 GOCACHE=$PWD/cache GOPATH=$PWD/go go build reader.go
    start fxtprof record -o t.fxt ./reader
    sleep 0.3
    finish
    assert_match "the stack of a Go program" "main.main [^;]*;main.readInput" \
        "$(calls 'map(select(.call == "read"))[0].stack')"
}

# observe_without MODE CALL: observes $PID where the system call is forbidden.
observe_without() {
    local number
    number=$(gcc -E -P -include sys/syscall.h - <<<"SYS_$2" | tail -n 1)
    ./under_filter "$1" "$number" fxtprof record -o t.fxt --pid "$PID" --duration 300ms 2>messages
    assert_equal "the threads" "observed/idler observed/observed" "$(names)"
    assert_match "a wait" "queue_filled" "$(waits '.[].lock')"
}

check_filters() {
    local mode
    start ./observed idle 1
    for mode in fail kill; do
        observe_without "$mode" perf_event_open
        assert_match "without perf" "no samples were taken: .*seccomp.*perf_event_paranoid" "$(<messages)"
        assert_no_match "a remedy that cannot work" "timer" "$(<messages)"
        observe_without "$mode" process_vm_readv
        assert_equal "lines about the stacks" 1 \
            "$(grep -c "stacks of blocked threads are missing: .*\(seccomp\|Yama\)" messages)"
    done
    finish
}

NOBODY=(setpriv --reuid=65534 --regid=65534 --clear-groups)
as_nobody() {
    "${NOBODY[@]}" "$@"
}

check_other_users() {
    need setpriv
    chmod 777 .
    rm t.fxt
    mkdir bin
    cp "$LIBRARY" "$BUILD_DIR"/fxtprof{,-manager} bin
    PATH=$PWD/bin:$PATH
    start ./observed idle 1
    AS=as_nobody refused 1 "it belongs to another user; run fxtprof as that user" --pid "$PID"
    finish
    start "${NOBODY[@]}" ./observed secret
    AS=as_nobody refused 1 "it is not dumpable" --pid "$PID"
    finish

    can_set_user_id "a set-user-id program" || return 0
    cp observed privileged
    chown 65533 privileged
    chmod u+s privileged
    start "${NOBODY[@]}" fxtprof record -o t.fxt ./privileged idle 1
    sleep 0.2
    finish
    assert_match "why little is seen" "privileged has no samples, scheduling or waits: .* as root" "$(<messages)"
    assert_equal "the threads" "privileged/idler privileged/privileged" "$(names)"
    start fxtprof record -o t.fxt ./privileged idle 1
    sleep 0.2
    finish
    assert_match "what root sees" "queue_filled" "$(wait_in await_work)"
}

check_refusals
end_unless_waits_are_visible
check_running_process
check_endings
check_without_main_thread
check_exec
check_deadlock
check_static "" ./static mixed
check_static sh/sh sh -c './static mixed; exit $?'
check_filters
if command -v go >/dev/null; then check_go; else skip_part package "go is not installed"; fi
if runs_as_root "other users' processes"; then check_other_users; fi
