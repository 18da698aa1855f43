#!/bin/bash
# The stacks of allocations, from the unwinder, from the open calls and from both.
# shellcheck source=tests/system/heap/lib.sh
source "$(dirname "$0")/lib.sh"

# The program's own functions in each stack, outermost first, without repeats of `descend`.
stacks_of() {
    fxtprof report "$1" --by heap-stack --format csv | awk -F, 'NR > 1 && $3 / $2 <= 5 {
        gsub(/ \([^()]*\)|"/, "")
        count = split($NF, frames, ";")
        line = last = ""
        for (i = 1; i <= count; i++) {
            name = frames[i]
            if (name ~ /^(main|allocate|inlined|padded|variable_size|realigned|on_signal|signalled|descend|\[more frames\])$/ &&
                (name != last || name != "descend"))
                line = line " " name
            last = name
        }
        print $3 / $2 line
    }' | LC_ALL=C sort
}

SHALLOW="1 main padded inlined
2 main variable_size allocate
3 main realigned allocate
4 main signalled on_signal allocate"

check_open_calls() {
    assert_succeeds run.fxt ./odd_frames
    # A patched program's stacks are always unwound, since the open calls may lack frames.
    is_patched || assert_equal "stacks from open calls" "$SHALLOW
5 main descend [more frames] allocate" "$(stacks_of run.fxt)"
    FXTPROF_CATEGORIES=heap assert_succeeds run.fxt ./odd_frames
    assert_equal "unwound stacks" "$SHALLOW
5 [more frames] descend allocate" "$(stacks_of run.fxt)"
}
LAUNCHERS=(preload)
across_matrix check_open_calls heap/odd_frames.c -w
if is_x86_64; then
    skip_part architecture "signed return addresses: only on aarch64"
else
    across_matrix check_open_calls heap/odd_frames.c -w -mbranch-protection=standard
fi

# An instrumented host, and two plain libraries that take turns at one address.
instrumented host "$PROGRAMS/heap/plugin_host.c"
uninstrumented first.so "$PROGRAMS/heap/odd_frames.c" -w -shared -fPIC
uninstrumented second.so "$PROGRAMS/heap/odd_frames.c" -w -shared -fPIC -DPADDING=2000
assert_succeeds run.fxt ./host ./first.so ./second.so
assert_equal "stacks through libraries that came and went" "$(sed p <<<"${SHALLOW//main/main main}
5 [more frames] descend allocate")" "$(stacks_of run.fxt)"

for frames in -fomit-frame-pointer -fno-omit-frame-pointer -DVARIABLE; do
    uninstrumented twins "$PROGRAMS/heap/twin_stacks.c" $frames
    assert_succeeds run.fxt ./twins
    assert_equal "stacks that are remembered, and alike at first ($frames)" "300 600 right
700 700 left" "$(fxtprof report run.fxt --by heap-stack --format csv |
        awk -F, 'match($NF, /left|right/) { print $2, $3, substr($NF, RSTART, RLENGTH) }' | sort)"
done
