# shellcheck shell=bash
# The time gate of `fxtprof diff`: identical runs must pass it, and 30% more work must fail it.
# Unlike the other suites, this one is also meant for a busy machine.
build shares shares.c
build templates templates.cpp

PAIRS=20

# gate WHAT WORK COMMAND...: the command's last argument is WORK, or 30% more.
gate() {
    local pair alarms=0 caught=0
    for ((pair = 0; pair < PAIRS; pair++)); do
        clear_output
        fxtprof record -o out/before.fxt "${@:3}" "$2"
        fxtprof record -o out/same.fxt "${@:3}" "$2"
        fxtprof record -o out/slower.fxt "${@:3}" $(($2 * 13 / 10))
        fxtprof diff out/before.fxt out/same.fxt --fail-above 10% || alarms=$((alarms + 1))
        fxtprof diff out/before.fxt out/slower.fxt --fail-above 10% || caught=$((caught + 1))
    done >gate.log 2>&1
    verdict "$1: identical runs that fail" $alarms '<=' 0 "of $PAIRS"
    verdict "$1: 30% slower runs that fail" $caught '>=' $PAIRS "of $PAIRS"
}

gate 'shares 4000, hooks' 4000 ./shares
gate 'templates 1000, patched' 1000 -P auto ./templates-native
