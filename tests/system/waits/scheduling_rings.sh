#!/bin/bash
# Recordings that share a user's locked memory all get context switches, from online CPUs only.
# shellcheck source=tests/system/waits/lib.sh
source "$(dirname "$0")/lib.sh"
need pgrep

RECORDINGS=20 # more than the memory that a user's processes share can hold
instrumented scheduled "$PROGRAMS/waits/scheduled.c"
cp "$LIBRARY" "$BUILD_DIR/fxtprof-manager" .
chmod a+rwx .

# Root may lock any amount. Other tests share nobody's allowance, so this is another user.
unprivileged() {
    if ((UID == 0)); then setpriv --reuid=65533 --regid=65533 --clear-groups "$@"; else "$@"; fi
}

status=0
refusal=$(unprivileged ./scheduled probe) || status=$?
((status != 77)) || skip kernel "perf_event_open: $refusal"
cpus=$(getconf _NPROCESSORS_ONLN)
page=$(getconf PAGESIZE)
((cpus * 2 * page <= 64 << 10)) || RECORDINGS=12 # then only the shared part will do

# shellcheck disable=SC2016 # for the inner shell
NAPPING='until [[ -e enough ]]; do read -rt 0.05 <>idle; done; true'
mkfifo -m 666 idle

# rings_of PID_FILE: how many the manager of that program has mapped.
rings_of() {
    local manager
    [[ -s $1 ]] && manager=$(pgrep -f "fxtprof-manager --root $(<"$1")\$") || return 0
    matching -c perf_event "/proc/$manager/maps"
}

# has_rings PID_FILE CPUS: one for switches and one for samples, on each.
has_rings() {
    [[ $(rings_of "$1") == $((2 * $2)) ]]
}

for ((i = 0; i < RECORDINGS; i++)); do
    (ulimit -l 64 && unprivileged timeout 60 env FXTPROF_QUIET=1 FXTPROF_OUTPUT="run$i.fxt" \
        LD_PRELOAD="$PWD/libfxtprof.so" bash -c "echo \$\$ >pid$i; $NAPPING") &
    wait_until has_rings "pid$i" "$cpus"
done
sleep 0.3
touch enough
wait
for ((i = 0; i < RECORDINGS; i++)); do
    assert_between "switches of recording $i" 2 100000 \
        "$(fxtprof dump "run$i.fxt" | matching -cE '^ *[0-9]+ +\S*switch ')"
done

((cpus > 1)) || skip_rest kernel "offline CPUs: there is only one"
check_offline_cpus() {
    rm enough
    echo 1 >online
    # shellcheck disable=SC2016 # for the inner shell
    unshare --map-root-user --mount bash -ec 'mount --bind online /sys/devices/system/cpu/online; exec "$@"' bash \
        env FXTPROF_OUTPUT=one.fxt LD_PRELOAD="$LIBRARY" bash -c "echo \$\$ >pid; $NAPPING" &
    wait_until has_rings pid 1
    sleep 0.1
    assert_equal "rings for one online CPU" 2 "$(rings_of pid)"
    echo 0-1 >online
    touch enough
    wait $!
    assert_match "the note" "CPUs that came online during the run" "$(fxtprof report one.fxt)"
}
if can_unshare "offline CPUs" --mount true; then check_offline_cpus; fi
