#!/bin/bash
# Rust, C++ with its runtime linked in, and a program that has hooks in some of its files.
# shellcheck source=tests/system/patch/lib.sh
source "$(dirname "$0")/lib.sh"
need_x86_64
need rustc clang
export FXTPROF_MUTE=off

# callers_of FUNCTION: each caller's name and its count of calls.
callers_of() {
    fxtprof tree t.fxt --format json | jq -r --arg name "$1" '[foreach .rows[] as $row ([];
        .[:$row.depth] + [$row.function]; select($row.function | test($name)) | {caller: .[-2], calls: $row.calls})] |
        group_by(.caller) | map("\(.[0].caller) \(map(.calls) | add)") | join(", ")'
}

echo "== Rust"
env -u MAKEFLAGS -u MFLAGS rustc -O -g -o panics "$PROGRAMS/patch/panics.rs"
record -P auto ./panics
assert_equal "the program's output" "$(./panics)" "$OUTPUT"
assert_match "the callers" '^<panics::Guard as .*Drop>::drop 1000, panics::recover 100$' \
    "$(callers_of '^panics::release$')"
assert_equal "the callers of one that panics" "panics::recover 1000" "$(callers_of '^panics::checked')"

echo "== exceptions through a C++ runtime that is patched too"
for compiler in g++ clang++; do
    $compiler -O2 -g -pthread -static-libstdc++ -static-libgcc -o throwing "$PROGRAMS/stacks/throwing.cpp"
    record -P auto ./throwing
    assert_equal "the program's output" "2002 releases" "$OUTPUT"
    assert_equal "the callers after a catch" "loop() 5000" "$(callers_of '^handle')"
done

echo "== a function that has hooks is counted once"
gcc -O2 -g -c -finstrument-functions -o hooked.o -x c - <<<'int plain(int); int hooked(int n) { return plain(n) + 1; }'
gcc -O2 -g -o mixed hooked.o -x c - -x none "$PROGRAMS/padding.s" <<'EOF'
int hooked(int);
__attribute__((noinline)) int plain(int n) { return n * 2; }
int main(void) { int sum = 0; for (int i = 0; i < 100; i++) sum += hooked(i); return sum != 10000; }
EOF
record -P auto ./mixed
assert_equal "the paths" $'main 1\nmain>hooked 100\nmain>hooked>plain 100' "$(profile_paths t.fxt)"
