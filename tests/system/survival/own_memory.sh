#!/bin/bash
# Pages that a handler maps on demand, masks assigned to contexts, and an environment in flux.
# shellcheck source=tests/system/sessions/lib.sh
source "$(dirname "$0")/../sessions/lib.sh"
need jq

instrumented own_memory "$PROGRAMS/survival/own_memory.c" -I"$SOURCE_DIR/libprofile"

traced log.fxt ./own_memory log
assert_match "the message" 'mapped late' "$(fxtprof dump log.fxt)"

traced masks.fxt ./own_memory masks
assert_equal "the fiber's calls" "body>work 20" "$(profile_paths masks.fxt | grep work)"

has_joined() {
    [[ $(field .processes status) == 1 ]]
}

FXTPROF_SESSION=$NAME LD_PRELOAD=$LIBRARY ./own_memory environment >output &
program=$!
at_exit "kill $program 2>/dev/null"
wait_until test -s output
session init -o joined.fxt
wait_until has_joined
touch 'done'
wait $program
session terminate
