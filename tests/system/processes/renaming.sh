#!/bin/bash
# A thread goes by its last name, and a rename does not wait for the manager.
# shellcheck source=tests/system/processes/lib.sh
source "$(dirname "$0")/lib.sh"
need jq
need_perfetto

instrumented renaming "$PROGRAMS/processes/renaming.c"

names() {
    fxtprof report run.fxt --by thread --format json | jq -r '[.rows[].thread] | sort | join("|")'
}

# check STATUS ENDING NAMES OPTION...
check() {
    assert_status "$1" fxtprof record -q -o run.fxt "${@:4}" ./renaming "$2"
    assert_equal "names after $2 with ${*:4}" "$3" "$(names)"
}

others='by another|by itself|by prctl, and c'
check 0 exit "$others|ended|stay"
check 137 kill "$others|ended|stay" --budget all
assert_equal "names in Perfetto" "$others|ended|stay" \
    "$(sql run.fxt "select name from thread where tid != 0 order by name" | paste -sd '|')"
check 137 kill "$others|stay" --mode circular --buffer 32KiB
check 0 exit "$others|ended" --mode oneshot --buffer 32KiB

end_if_emulated "the system calls of a rename"
need strace
instrumented churn "$WORKLOADS/churn.c"
strace -o calls -e trace=futex -E LD_PRELOAD="$LIBRARY" -E FXTPROF_OUTPUT=run.fxt ./churn rename 2000
assert_measured "waits and wake-ups in 2,000 renames" 1 500 "$(wc -l <calls)"
assert_equal "the last of them" "request 2000" "$(names)"
