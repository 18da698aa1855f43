#!/bin/bash
# The unwinder never reads past a stack, whoever made it, and a known stack costs no system call.
# shellcheck source=tests/system/heap/lib.sh
source "$(dirname "$0")/../heap/lib.sh"

# The size of the blocks, their number, and the program's own functions in their stack.
stacks_of() {
    fxtprof report "$1" --by heap-stack --format csv | awk -F, 'NR > 1 && $3 / $2 <= 6 {
        gsub(/ \([^()]*\)|"/, "")
        line = ""
        for (i = split($NF, frames, ";"); i > 0; i--)
            if (frames[i] ~ /^(main|allocate|job.*|call_.*|on_.*|in_clone)$/) line = " " frames[i] line
        print $3 / $2, $2 line
    }' | LC_ALL=C sort
}

check() {
    assert_succeeds run.fxt ./own_stacks 10
    assert_equal "stacks" "1 30 call_on job allocate
2 10 call_with_wrong_size job allocate
3 10 call_with_wrong_pointer job allocate
4 10 main on_signal_stack on_signal job allocate
5 10 job allocate
6 10 in_clone job allocate" "$(stacks_of run.fxt)"
}

for frames in -fno-omit-frame-pointer -fomit-frame-pointer; do
    uninstrumented own_stacks "$PROGRAMS/survival/own_stacks.c" $frames
    check
done
instrumented with_calls "$PROGRAMS/survival/own_stacks.c"
assert_succeeds run.fxt ./with_calls 10
end_if_emulated "counting system calls"

# probes REPEATS: how often the kernel is asked whether a page can be read.
probes() {
    strace -o calls -e trace=futex -E LD_PRELOAD="$LIBRARY" -E FXTPROF_OUTPUT=run.fxt \
        ./own_stacks "$1" 2>/dev/null
    grep -c CMP_REQUEUE calls
}
need strace
if ! strace -o calls true; then skip_rest kernel "counting system calls: ptrace is refused"; fi
few=$(probes 10)
assert_between "probes for 100 times as many allocations" 1 $((few + 50)) "$(probes 1000)"
