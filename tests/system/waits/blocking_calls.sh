#!/bin/bash
# Calls that may block are slices with their descriptor, size and result, under whichever name the
# program was linked to them; syslog messages are log records and instants.
# shellcheck source=tests/system/waits/lib.sh
source "$(dirname "$0")/lib.sh"
need_perfetto
# Under qemu the supervisor is an ordinary child, and the program would wait for it.
runs_natively "wait() under the preload alone" || LAUNCHER=record

EXPECTED="write fd=20 result=7 size=7
writev buffers=2 fd=20 result=7
pwrite fd=20 result=7 size=7
pwritev buffers=2 fd=20 result=7
pwritev2 buffers=2 fd=20 result=7
fsync fd=20 result=0
fdatasync fd=20 result=0
read fd=20 result=7 size=7
readv buffers=2 fd=20 result=7
pread fd=20 result=2 size=7
preadv buffers=2 fd=20 result=7
preadv2 buffers=2 fd=20 result=7
read error=EBADF fd=25 result=-1 size=7
readv buffers=2 error=EFAULT fd=20 result=-1
accept4 error=EAGAIN fd=23 result=-1
connect fd=21 result=0
accept fd=23 result=3
send fd=21 result=7 size=7
sendto fd=21 result=7 size=7
sendmsg fd=21 result=7
sendmmsg fd=21 messages=1 result=1
sendfile fd=21 result=7 size=7
recv fd=22 result=7 size=7
recvfrom fd=22 result=7 size=7
recvmsg fd=22 result=7
recvmmsg fd=22 messages=1 result=1
poll descriptors=1 result=1
ppoll descriptors=1 result=1
select descriptors=0 result=0
pselect descriptors=0 result=0
epoll_wait events=1 fd=24 result=1
epoll_pwait events=1 fd=24 result=1
sleep result=0 seconds=0
usleep microseconds=30000 result=0
nanosleep result=0
clock_nanosleep error=EINVAL result=-1
thrd_sleep result=0
wait error=ECHILD result=-1
waitpid error=ECHILD pid=-1 result=-1
wait3 error=ECHILD result=-1
wait4 error=ECHILD pid=-1 result=-1
waitid error=ECHILD id=0 result=-1
cannot open config: No such file or directory priority=err
long $(printf '%01018d' 0) priority=info"

check() {
    assert_succeeds run.fxt ./blocking_calls 3>&-
    assert_equal "slices and instants" "$EXPECTED" "$(sql run.fxt "
        select name || ' ' || (select group_concat(key || '=' || display_value, ' ')
            from (select * from args where arg_set_id = slice.arg_set_id and key not in ('message', 'target') order by key)) as line
        from slice where category in ('io', 'log') order by ts")"
    assert_equal "the targets" "$(sorted /memfd:file "descriptor 25" {"socket at ",}unix:listener)" \
        "$(sql run.fxt "select distinct display_value from args where key = 'target' order by 1")"
    assert_equal "copies of the data" 0 "$(matching -ac hunter2 run.fxt)"
    assert_equal "log records" 2 "$(fxtprof dump run.fxt | grep -cE '\blog +.*"(cannot open|long)')"
}

instrumented blocking_calls "$PROGRAMS/waits/blocking_calls.c" -U_FORTIFY_SOURCE
check
plain blocking_calls "$PROGRAMS/waits/blocking_calls.c" -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2 -D_FILE_OFFSET_BITS=64
assert_match "the fortified names" "__pread64_chk.*__syslog_chk" "$(nm -D blocking_calls | tr '\n' ' ')"
check
