#!/bin/bash
# Another user can neither join a session nor read its buffers, and nothing is left behind.
# shellcheck source=tests/system/processes/lib.sh
source "$(dirname "$0")/lib.sh"

((EUID == 0)) || skip root "the whole test: only root can become another user"
need setpriv pgrep

as_nobody() {
    setpriv --reuid=65534 --regid=65534 --clear-groups "$@"
}

chmod 755 .
mkdir -m 777 public
cp "$LIBRARY" "$BUILD_DIR/fxtprof-manager" .
export LIBRARY=$PWD/libfxtprof.so
instrumented waiting "$PROGRAMS/processes/waiting.c"

start_waiting private.fxt 10
# All that another user can see of the link is the socket's name, after the two secrets.
wrong_link=$(printf '0%.0s' {1..64})${LINK:64}
assert_match "another user who tries to join" "runs untraced" \
    "$(as_nobody env FXTPROF_LINK="$wrong_link" LD_PRELOAD="$LIBRARY" ./waiting 1000 2>&1 </dev/null)"
for pid in "$MANAGER" "$PROGRAM"; do
    for secret in environ mem fd/. map_files/.; do
        assert_match "another user who reads $secret" "Permission denied" \
            "$(assert_status 1 as_nobody cat "/proc/$pid/$secret" 2>&1)"
    done
    assert_no_match "the key on a command line" "${LINK:0:32}" "$(tr '\0' ' ' <"/proc/$pid/cmdline")"
done
finish_waiting
assert_equal "calls of the session's own" 30 "$(calls_of private.fxt work)"

# A descendant that has changed its user has inherited the secrets.
launch descendant.fxt setpriv --reuid=65534 ./waiting 10 </dev/null
assert_equal "calls of a descendant" 30 "$(calls_of descendant.fxt work)"

# In secure-execution mode even a program that is linked with the library ignores the settings.
if can_set_user_id "secure-execution mode"; then
    instrumented linked "$PROGRAMS/processes/waiting.c" "$LIBRARY" "-Wl,-rpath,$PWD"
    as_nobody env FXTPROF_OUTPUT=public/ordinary.fxt ./linked </dev/null
    assert_equal "calls of a linked program" 3 "$(calls_of public/ordinary.fxt work)"
    chown 65533 linked
    chmod u+s linked
    assert_equal "output of a set-user-id program" "done" \
        "$(as_nobody env FXTPROF_OUTPUT=public/secure.fxt ./linked 2>&1 </dev/null)"
    assert_equal "files of a set-user-id program" ordinary.fxt "$(ls -A public)"
fi

# The folders and the System V memory are private here, so whatever is left in them is the session's.
if ! refusal=$(unshare --mount --ipc true 2>&1); then
    skip_rest kernel "what a session leaves behind: $refusal"
fi
# shellcheck disable=SC2016 # for the inner shell
left=$(unshare --mount --ipc bash -ec '
    mount -t tmpfs none /dev/shm
    mount -t tmpfs none public
    export TMPDIR=$PWD/public
    for ending in "exit 0" "kill -9 \$\$" "kill -9 \$(pgrep -f \"manager --root \$\$ \")"; do
        for limit in unlimited 1000; do
            status=0
            (ulimit -f $limit; fxtprof record -o public/run.fxt sh -c "$ending") || status=$?
            echo $status >>statuses
        done
    done 2>endings.err
    ls -A public /dev/shm' | xargs)
assert_equal "how the runs ended ($(<endings.err))" "0 0 137 137 1 1" "$(xargs <statuses)"
assert_equal "what the endings leave" "/dev/shm: public: run.fxt" "$left"
