#!/bin/bash
# I/O is reported by call, target and calling function, however a descriptor's number is reused.
# shellcheck source=tests/system/waits/lib.sh
source "$(dirname "$0")/lib.sh"

# calls TRACE: of the program's own functions.
calls() {
    rows_in "$1" io 'select(.estimated | not) | [.call, .target, .function, .calls, .bytes] | join(" ")' |
        sed "s,$PWD/,,"
}

check() {
    local server client receiver
    rm -f local
    launch run.fxt ./io_targets >ports
    read -r server client receiver <<<"$(<ports)"
    assert_equal "the calls" "$(sorted "write first put 3 3" "write by_close put 1 2" "write by_fclose put 1 3" \
        "write by_syscall put 1 4" "write by_dup2 put 1 5" "write by_closefrom put 1 6" \
        "write by_thread put 1 7" "write by_freopen put 1 8" $'write =odd,"\033name put 1 9' \
        "write descriptor N use_files 1 0" "connect (unknown) use_sockets 1 0" \
        "connect 127.0.0.1:$server use_sockets 1 0" "write 127.0.0.1:$server put 1 10" \
        "accept socket at 127.0.0.1:$server use_sockets 1 0" "read 127.0.0.1:$client get 1 10" \
        "sendto 127.0.0.1:$receiver use_sockets 1 11" "recvmmsg socket at 127.0.0.1:$receiver use_sockets 1 11" \
        "connect unix:local use_sockets 1 0" "write unix:local put 1 12")" \
        "$(calls run.fxt | sed 's/descriptor [0-9]*/descriptor N/' | LC_ALL=C sort)"
    assert_equal "copies of the data" 0 "$(matching -ac hunter2 run.fxt)"
}

instrumented io_targets "$PROGRAMS/waits/io_targets.c"
check
plain io_targets "$PROGRAMS/waits/io_targets.c"
check

assert_equal "the columns" "call,target,function,calls,bytes,wait_ns,max_ns,blocked_ns,kind,estimated" \
    "$(fxtprof report run.fxt --by io --format csv | sed -n 1p)"
assert_no_match "a control character in a path" $'\033' "$(fxtprof report run.fxt --by io)"
assert_match "a stack" "write, $PWD/first: .* in 3 calls, 3 B.*put +io_targets.c:[0-9]+.*use_files" \
    "$(fxtprof report run.fxt --by io-stack)"
assert_match "--through" ",use_files,3,3," "$(fxtprof report run.fxt --by io --through put --format csv)"
assert_equal "--match" get "$(fxtprof report run.fxt --by io --match get --format csv | cut -d, -f3 | tail -n +2)"
assert_match "a flame graph" "main;use_files;put;write;$PWD/first [0-9]+" \
    "$(fxtprof flame run.fxt --by io --format folded)"
fxtprof merge -o twice.fxt run.fxt run.fxt
assert_match "merged" "write first put 6 6" "$(calls twice.fxt)"
fxtprof cut run.fxt --from 1us -o cut.fxt
for view in io heap mmap; do
    assert_match "--by $view of a cut" "Only a stored profile has" "$(fxtprof report cut.fxt --by $view)"
done

launch pipes.fxt ./io_targets pipes
assert_match "many targets" "write pipe:\* put 1[0-9]{3} " "$(calls pipes.fxt)"
assert_match "the note on them" "later ones share rows" "$(fxtprof report pipes.fxt)"

FXTPROF_MODE=circular FXTPROF_BUFFER=64KiB launch ring.fxt ./io_targets file
assert_between "named calls in a ring that has wrapped" 100 10000 \
    "$(rows_in ring.fxt io 'select(.target == "/dev/null").calls')"
