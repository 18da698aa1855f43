#!/bin/bash
# The setting CHILDREN, through each of 18 ways to start a program.
# shellcheck source=tests/system/processes/lib.sh
source "$(dirname "$0")/lib.sh"
need jq
if is_emulated; then skip emulator "children that are spawned, or have an empty environment"; fi

instrumented children "$PROGRAMS/processes/children.c"
assert_succeeds run.fxt ./children probing
if [[ $OUTPUT == *'not implemented' ]]; then
    gcc -D_GNU_SOURCE -shared -fPIC -o pidfd.so "$PROGRAMS/processes/pidfd_stand_in.c"
    instrumented children "$PROGRAMS/processes/children.c" -Wl,--no-as-needed "$PWD/pidfd.so"
fi

# figures: the processes, and the calls in new programs and in forks.
figures() {
    echo "$(fxtprof report run.fxt --format json | jq .run.processes)" \
        "$(calls_of run.fxt in_image) $(calls_of run.fxt in_fork)"
}

# check CHILDREN ENVIRONMENT FIGURES
check() {
    FXTPROF_CHILDREN=$1 assert_succeeds run.fxt ./children "$2"
    assert_equal "$1, $2 the preload" "$3" "$(figures)"
}

check_each_setting() {
    check inherit keeping "19 18 11"
    check force keeping "19 18 11"
    check off keeping "1 0 0"
    check off dropping "1 0 0"
    check off replacing "1 1 0"
    check ' Force' dropping "19 18 11"
}
each_launcher check_each_setting

need_perfetto
assert_equal "arrows from parents to children" \
    "fork 11,pidfd_spawn 2,popen 1,posix_spawn 2,system 1,vfork 1" \
    "$(sql run.fxt "select name || ' ' || count(*) from flow join slice on slice.id = slice_out
        group by name order by name" | paste -sd ,)"

assert_unharmed run.fxt ./children dropping
assert_equal "by default, dropping the preload" "19 0 11" "$(figures)"
assert_loss run.fxt "runs of children were not traced: .*CHILDREN=force"

fxtprof record -q --children force -o run.fxt -- env -i MARK=1 LD_PRELOAD=libm.so.6 ./children image
assert_equal "the flag" "1 1 0" "$(figures)"
fxtprof record -q --children force -o run.fxt -- env -i FXTPROF_LINK=off ./children keeping
assert_equal "a program that is left out" "1 0 0" "$(figures)"
fxtprof record -q --children off -o run.fxt -- bash -c './children keeping; exec ./children replacing'
assert_equal "a shell, which has its own copy of the environment" "1 1 0" "$(figures)"

# The loader splits LD_PRELOAD at spaces, and takes a relative path from the working directory.
mkdir "with space" plain
for folder in "with space" plain; do cp "$BUILD_DIR"/{fxtprof,fxtprof-manager,libfxtprof.so} "$folder"; done
"with space/fxtprof" record -q --children force -o run.fxt ./children dropping
assert_equal "a library whose path has a space" "19 18 11" "$(figures)"
FXTPROF_CHILDREN=force LIBRARY=plain/libfxtprof.so traced run.fxt \
    env -i -C / MARK=1 LD_PRELOAD=libm.so.6 "$PWD/children" image
assert_equal "a library with a relative path" "1 1 0" "$(figures)"

name=children$$
at_exit "timeout 10 fxtprof session terminate $name >/dev/null 2>&1"
for choice in force off; do
    fxtprof session init $name --children $choice -o run.fxt
    fxtprof session start $name
    FXTPROF_SESSION=$name LD_PRELOAD=$LIBRARY ./children "$([[ $choice == off ]] && echo keeping || echo dropping)"
    fxtprof session terminate $name
    figures
done >sessions
assert_equal "named sessions" $'19 18 11\n1 0 0' "$(<sessions)"
