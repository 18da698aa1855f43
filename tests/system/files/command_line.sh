#!/bin/bash
# What all subcommands share, and dump.
# shellcheck source=tests/system/files/lib.sh
source "$(dirname "$0")/lib.sh"

assert_match version '^fxtprof [0-9]' "$(fxtprof --version)"
for command in $(fxtprof --help | sed -n 's/^  \([a-z]*\) .*/\1/p'); do
    assert_match "help of $command" "^Usage: fxtprof $command" "$(fxtprof "$command" --help)"
done
refuses 2 'Usage'
refuses 2 'did you mean dump\?' dmup
refuses 2 'did you mean --output\?' dump --ouptut x
refuses 2 'no \.fxt file here' dump
refuses 2 'takes one trace' dump a b
refuses 1 'cannot read missing: No such file' dump missing
refuses 1 'Is a directory' dump .
refuses 1 'seems to be an ELF' dump "$BUILD_DIR/fxtprof"

make_trace old.fxt 'instant 101 1 old'
touch -d yesterday old.fxt
make_trace new.fxt 'provider 7 p' $'slice 101 5 9 a\e[2J"\xe2\x80\xaeb' 'counter 101 6 42'
assert_equal "dump of the newest trace" '0 magic
8 provider id=7 name="p"
24 initialization ticks_per_second=1000000000
40 thread index=1 thread=100/101
64 string index=1 text="test"
80 string index=2 text="a\x1b[2J\"\u202eb"
104 complete time=5 thread=100/101 category="test" name="a\x1b[2J\"\u202eb" duration=4
128 string index=3 text="heap"
144 string index=4 text="bytes"
160 counter time=6 thread=100/101 category="test" name="heap" id=0 {"bytes": 42}' \
    "$(fxtprof dump | awk '{$1 = $1} 1')"
assert_equal "gzip on standard input" "$(fxtprof dump new.fxt)" "$(gzip <new.fxt | fxtprof dump -)"

head -c 170 new.fxt >short
refuses 0 'warning: short: offset 160: the file is cut off' dump short

cp new.fxt before
ln new.fxt hard
ln -s new.fxt soft
for command in dump check cut; do
    for output in new.fxt ./new.fxt hard soft; do
        refuses 2 'would overwrite the input' "$command" new.fxt -o "$output"
    done
    refuses 1 'No space left' "$command" new.fxt -o /dev/full
done
cmp before new.fxt

make_trace long.fxt 'children-first 101 20000 1'
for disposition in - ''; do
    expected=1
    [[ $disposition != - ]] || expected=141
    for command in dump 'cut -o -'; do
        # shellcheck disable=SC2064,SC2086 # both are meant to expand here
        (trap "$disposition" PIPE; fxtprof $command long.fxt 2>said || echo $? >status) | head -c 1 >/dev/null
        assert_equal "the status of $command on a closed pipe" "$expected" "$(<status)"
        rm status
        assert_equal "what $command says of a closed pipe" "" "$(<said)"
    done
done

need script
on_terminal() { TERM=xterm script -qec "$1" /dev/null </dev/null; }
assert_match colour $'\e\\[2m' "$(NO_COLOR='' on_terminal 'fxtprof dump new.fxt')"
assert_no_match "colour despite NO_COLOR" $'\e' "$(NO_COLOR=1 on_terminal 'fxtprof dump new.fxt')"
assert_match "binary output" 'not for a terminal' "$(assert_status 2 on_terminal 'fxtprof cut new.fxt -o -')"
assert_match progress 'fxtprof: checking' \
    "$(on_terminal '(head -c 200000 long.fxt; sleep 1.5; tail -c +200001 long.fxt) | fxtprof check -')"
