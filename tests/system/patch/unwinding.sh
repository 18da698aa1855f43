#!/bin/bash
# Every unwinder gets through a stub: the program's, ours and gdb's.
# shellcheck source=tests/system/patch/lib.sh
source "$(dirname "$0")/lib.sh"
export FXTPROF_PATCH='leaf,tail_calls,starts_with_call,switches,hops_*,inner,load,load_and_catch'

check() {
    echo "== $*" >&2
    build unwinding unwinding.cpp -fnon-call-exceptions "$@"
    record ./unwinding backtraces
    assert_match "the exit message" "patched 9 functions"$'\n' "$MESSAGES"
    fxtprof report t.fxt --by heap-stack --format json |
        jq -r '.rows[] | select(.bytes == .allocations * 4321) | "\(.allocations) \(.stack)"' >stacks
    assert_equal "the handler's allocations that have a whole stack" "$OUTPUT" \
        "$(matching -E '^[0-9]+ main.*interrupted_calls' stacks | awk '{ n += $1 } END { print n }')"
    assert_no_match "the stacks" '0x[0-9a-f]{8}|(first|second)_host' "$(<stacks)"

    record ./unwinding faults
    assert_equal "the cleanups after faults" 100 "$OUTPUT"
    # On aarch64 a first instruction that may fault stays in place, before the entry.
    if is_x86_64; then faulting="load 100,"; fi
    assert_equal "the calls" "leaf 100,${faulting:-}load_and_catch 100" "$(profile_paths t.fxt | paste -sd,)"

    # Cancellation unwinds with the shared libgcc, which cannot work with a static one.
    [[ $* != *-static-libgcc* ]] || return 0
    record ./unwinding cancellation
    assert_equal "the cleanups after cancellation" 100 "$OUTPUT"
}
check -fno-pie -no-pie
if is_x86_64; then check -fcf-protection; else check -mbranch-protection=standard; fi
end_if_emulated "an older unwinder, and gdb"
check -static-libstdc++ -static-libgcc "$PROGRAMS/stacks/older_unwinder.cpp" -Wl,--wrap=_dl_find_object

echo "== gdb"
need gdb
build unwinding unwinding.cpp
gdb -batch -ex run /bin/true 2>&1 | matching -q 'exited normally' || skip_rest kernel "gdb may not trace"
# It takes a backtrace at each instruction, from the entry of `inner` to its return.
cat >steps.gdb <<'EOF'
break main
run once
tbreak *inner
continue
set $frame = $sp
while $sp <= $frame
    echo ==\n
    backtrace
    stepi
end
EOF
cp "$BUILD_DIR/fxtprof-manager" .
strip "$LIBRARY" -o libfxtprof.so
timeout -k 5 120 gdb -batch -nx -ex "set exec-wrapper env LD_PRELOAD=$PWD/libfxtprof.so FXTPROF_OUTPUT=t.fxt" \
    -x steps.gdb ./unwinding >steps 2>&1 || fail "gdb: $(tail steps)"
assert_between "backtraces that start in a stub" 20 200 "$(grep -c '^#0 .* in fxtprof_stub' steps)"
# gdb leaves `inner` out at its last instruction.
steps=$(grep -c '^==' steps)
assert_equal "backtraces that reach main" "$steps" "$(grep -cE '^#[1-9].* in main ' steps)"
assert_between "backtraces through inner" $((steps - 1)) "$steps" \
    "$(grep -cE '^#[0-9]+ +(0x[0-9a-f]+ in )?inner ' steps)"
