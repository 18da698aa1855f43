#!/bin/bash
# A real LTTng-UST recording becomes a symbolized timeline and a report.
# shellcheck source=tests/system/formats/lib.sh
source "$(dirname "$0")/lib.sh"
need lttng lttng-sessiond setpriv
need_reader ctf
need_perfetto

# Root's daemon is the system's, so ours runs as an ordinary user, from a home of its own.
as_user=()
if ((EUID == 0)); then
    as_user=(setpriv --reuid=65534 --regid=65534 --clear-groups)
    chmod 777 .
fi
export LTTNG_HOME=$SCRATCH LTTNG_UST_REGISTER_TIMEOUT=20000
control() { "${as_user[@]}" lttng --no-sessiond "$@" >/dev/null; }

# record FOLDER LIBRARY PROGRAM [CONTEXT...]
record() {
    control create "$1" --output="$SCRATCH/$1"
    control enable-channel -u --subbuf-size=64k channel
    control enable-event -u -c channel 'lttng_ust_cyg_profile*,lttng_ust_statedump:*,lttng_ust_lib:*'
    (($# == 3)) || control add-context -u "${@:4}"
    control start
    "${as_user[@]}" env LD_PRELOAD="$2" "$3"
    control destroy
}

OPTIMIZE=-O0 instrumented movable "$PROGRAMS/formats/lttng_calls.c" -fPIE -pie
OPTIMIZE=-O0 instrumented fixed "$PROGRAMS/formats/lttng_calls.c" -no-pie
"${as_user[@]}" lttng-sessiond --no-kernel --quiet &
daemon=$!
# It gets SIGTERM and not SIGKILL, so that it ends its consumer daemons too.
at_exit "kill $daemon 2>/dev/null && wait $daemon"
wait_until control list 2>/dev/null

record full liblttng-ust-cyg-profile.so.1 ./movable -t vpid -t vtid -t procname
record fast liblttng-ust-cyg-profile-fast.so.1 ./fixed -t vpid -t vtid
record bare liblttng-ust-cyg-profile.so.1 ./movable

calls() { fxtprof report "$1" --format csv | cut -d, -f1,2 | LC_ALL=C sort | grep -v ^function | xargs; }

assert_equal "warnings" "" "$(fxtprof convert full -o full.fxt 2>&1)"
assert_equal "the report" "branch,2 catcher,1 jumper,1 leaf,200 main,1" "$(calls full.fxt)"
fxtprof check full.fxt
assert_equal "the timeline" $'branch\t0\t1\nbranch\t1\t1\ncatcher\t1\t1\njumper\t2\t1\nleaf\t1\t100\nleaf\t2\t100\nmain\t0\t1' \
    "$(sql full.fxt "select name, depth, count(*) from $SLICES where category = 'function' and dur > 0
                     and process_name = 'movable' and extract_arg(arg_set_id, 'source') glob '*lttng_calls.c:[0-9]*'
                     group by 1, 2")"

fxtprof convert fast -o fast.fxt
assert_match "exits without an address, in a program that is not movable" "branch,2 .*leaf,200" "$(calls fast.fxt)"
assert_match "no contexts" "add-context" "$(fxtprof convert bare -o bare.fxt 2>&1)"

# Both tracers use the monotonic clock, so a merge moves neither.
traced ours.fxt ./movable
fxtprof merge ours.fxt full -o both.fxt
assert_equal "the merged calls" "$(sort <(call_edges ours.fxt) <(call_edges full.fxt))" "$(call_edges both.fxt | sort)"
assert_match "the merged report" "leaf,400" "$(fxtprof report both.fxt --format csv |
    awk -F, '$1 == "leaf" { sum += $2 } END { print "leaf," sum }')"

rm movable
assert_match "a missing program" "no names for the functions of .*movable" "$(fxtprof convert full -o full.fxt 2>&1)"
