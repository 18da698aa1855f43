#!/bin/bash
# Without room for the trace the program runs on, one line says so, and what was written opens.
# shellcheck source=tests/system/processes/lib.sh
source "$(dirname "$0")/lib.sh"

CALLS=20000

assert_exact() {
    assert_profile "$1" "main 1" "main>make_calls 3" "main>make_calls>work $((3 * CALLS))"
}

# The program runs under the preload all the same; `record` does not start it.
check_refusal() {
    local output status=0
    output=$("${@:2}" 2>&1) || status=$?
    if [[ $LAUNCHER == record ]]; then
        assert_equal "status of record" 1 "$status"
    else
        assert_equal "the program's last line" "0 done" "$status ${output##*$'\n'}"
        output=${output%$'\n'done}
    fi
    assert_match "refusal" "^fxtprof: cannot write [^:]*: $1; nothing is traced\$" "$output"
}

check() {
    check_refusal "No such file or directory" launch missing/run.fxt ./waiting
    check_refusal "File too large" limited -f 1 launch run.fxt ./waiting

    assert_equal "output" "done" "$(limited -f 200 launch thinned.fxt ./waiting $CALLS 2>traced.err)"
    assert_loss thinned.fxt "thinned to fit the limit on file size"
    assert_between "size of the thinned trace" 50000 204800 "$(stat -c %s thinned.fxt)"
    assert_exact thinned.fxt

    local status=0
    [[ $LAUNCHER != record ]] || status=1
    assert_equal "output" "done" \
        "$(FXTPROF_BUDGET=all assert_status $status limited -f 200 launch cut.fxt ./waiting $CALLS 2>traced.err)"
    assert_equal "message" "fxtprof: cannot write cut.fxt: File too large; the trace stops short" \
        "$(<traced.err)"
    assert_status 1 fxtprof check cut.fxt >/dev/null
}

exec </dev/null
across_matrix check processes/waiting.c
need_perfetto
assert_opens thinned.fxt
assert_between "calls in a trace that stops short" 1000 10000 \
    "$(sql cut.fxt "select count(*) from slice where name = 'work'")"

# Without pipes the manager cannot measure the trace, and must guess.
limited -f 200 under_filter fail pipe2 \
    env FXTPROF_OUTPUT=guessed.fxt LD_PRELOAD="$LIBRARY" ./waiting $CALLS 2>traced.err
assert_loss guessed.fxt "thinned to fit the limit on file size"
assert_exact guessed.fxt

check_full_disk() {
    mkdir disk
    # shellcheck disable=SC2016 # for the inner shell
    unshare --user --map-root-user --mount bash -ec '
        mount -t tmpfs -o size=256k none disk
        mount -t tmpfs -o size=4k none /dev/shm
        fxtprof record -o disk/full.fxt ./waiting "$1" 2>traced.err
        cp disk/full.fxt .
        cat /dev/zero >disk/rest 2>/dev/null || echo "cat $?"
        fxtprof record -o disk/none.fxt ./waiting 2>full.err || echo "full $?"
        # Without a source, mount would repeat the old options, whose uid has no meaning in here.
        mount -o remount,ro none disk
        fxtprof record -o disk/none.fxt ./waiting 2>read-only.err || echo "read-only $?"' bash $CALLS >statuses
    assert_equal "what ran and what was refused" $'done\ncat 1\nfull 1\nread-only 1' "$(<statuses)"
    assert_loss full.fxt "thinned to fit the space left on the disk"
    assert_exact full.fxt
    assert_match "refusal of a full disk" "No space left on device" "$(<full.err)"
    assert_match "refusal of a folder that cannot be written" "Read-only" "$(<read-only.err)"
}
if can_unshare "a full disk" --mount true; then check_full_disk; fi
