#!/bin/bash
# Only the functions that ARGS names have values, and the exit message says which of them have none.
# shellcheck source=tests/system/values/lib.sh
source "$(dirname "$0")/lib.sh"

build requests requests.c -fno-optimize-sibling-calls

echo "== nothing is recorded unless it is asked for"
record -P auto ./requests plain 2000
assert_equal "paths in the trace" 0 "$(fxtprof dump t.fxt | matching -c '"/1234"')"
record -P auto --args look_up ./requests plain 1
assert_equal "the calls" "handle
  look_up(id=1) = -1
    tiny
  look_up(id=1) = -1
    tiny" "$(replay t.fxt --function handle)"
fxtprof record -q -o none.fxt ./requests plain 1 >/dev/null
assert_match "a trace without values" "No call has values" "$(fxtprof report none.fxt --by call)"

echo "== the preload, and other patterns"
for pattern in 'file:requests.c' 'module:requests' 'look_*@1' 'hand?e;look_up'; do
    FXTPROF_ARGS=$pattern traced t.fxt ./requests plain 1 2>messages
    assert_match "$pattern" 'look_up\(id=1\) = -1' "$(replay)"
done

echo "== without debug information"
for level in -g0 -g1; do
    build bare requests.c $level
    record --args handle ./bare plain 1
    assert_match "the warning" "no values were recorded for handle: no debug information" "$MESSAGES"
    assert_equal "the call" handle "$(replay)"
done
printf '\xef\xbb\xbf# counts\r\n"look_up" @ 1\r\nhandle@0\r\n' >list
for pattern in 'look_up@1,handle@0' @list; do
    record --args "$pattern" ./bare plain 1
    assert_equal "$pattern" $'handle() = 2\n  look_up(arg1=1) = -1\n  look_up(arg1=1) = -1' "$(replay)"
done
record --args 'handle@33' ./bare plain 1
assert_match "too many" "FXTPROF_ARGS: a count after @ is above 32" "$MESSAGES"
record --args 'missing@2' ./bare plain 1
assert_match "no match" "no function matches the ARGS pattern 'missing'" "$MESSAGES"

echo "== the C library"
record --args 'handle_*,strto?@3' ./bare plain 7
assert_match "its private functions" "no function matches the ARGS pattern 'handle_\*'" "$MESSAGES"
assert_match "one that it exports" 'strtol.*\((arg1=0x[0-9a-f]+, arg2=0, arg3=10|nptr="7", endptr=NULL, base=10)\)' "$(replay)"

echo "== an inlined copy has no values"
gcc -O2 -g -finstrument-functions -o inlined -x c - <<'END'
static inline __attribute__((always_inline)) int twice(int n) { return 2 * n; }
int (*volatile indirect)(int) = twice;
int main(void) { return indirect(1) + twice(2) + indirect(3) - 12; }
END
record --args twice ./inlined
assert_equal "the calls" $'twice(n=1) = 2\ntwice\ntwice(n=3) = 6' "$(replay t.fxt --function twice)"
assert_match "the warning" "the compiler has also inlined twice" "$MESSAGES"

echo "== a library that is loaded later, and a call past DEPTH"
build librequests.so requests.c -shared -fPIC -Dmain=start
gcc -o loader -x c - -ldl <<'END'
#include <dlfcn.h>
int main(int argc, char **argv)
{
    return ((int (*)(int, char **))dlsym(dlopen("./librequests.so", RTLD_NOW), "start"))(argc, argv);
}
END
record --args handle,look_up --depth 1 ./loader plain 1
assert_equal "the call" 'handle(id=1, path="/1") = 2' "$(replay)"

echo "== where the kernel will not copy memory"
gcc -o under_filter "$PROGRAMS/processes/under_filter.c"
build known known.c
call=$(gcc -E -P -include sys/syscall.h - <<<SYS_process_vm_readv | tail -n 1)
record --args v_text ./known
./under_filter fail "$call" fxtprof record -q -o filtered.fxt --args v_text ./known
assert_equal "the strings" "$(replay)" "$(replay filtered.fxt)"

echo "== Rust"
need rustc
MAKEFLAGS='' rustc -O -g -o greet - <<'END'
#[inline(never)]
fn greet(name: &str, times: usize) -> usize {
    name.bytes().filter(|letter| *letter == b'l').count() * 1000 + times
}
fn main() {
    let words: Vec<String> = std::env::args().collect();
    println!("{}", greet(&words[1], words.len()));
}
END
record --args '*::greet' ./greet world
assert_match "the call" 'greet\(name=("world"|<unknown>), times=2\) = 1002' "$(replay)"
