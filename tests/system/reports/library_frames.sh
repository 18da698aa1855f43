#!/bin/bash
# Waiters are the program's functions, and text looks through the C++ and Rust libraries.
# shellcheck source=tests/system/waits/lib.sh
source "$(dirname "$0")/../waits/lib.sh"
need clang++ rustc jq

# heap_rows ARGUMENT...: the text's table, without the stacks that follow it.
heap_rows() {
    fxtprof report --by heap --top 0 "$@" | sed -n '/allocations.*function/,/^$/p'
}

# waiters TRACE ARGUMENT...: of the contended locks.
waiters() {
    fxtprof report --by lock-stack --format json "$@" |
        jq -r '[.rows[] | select(.kind == "contention") | .waiter] | unique | join(" ")'
}

for build in "g++ -O0" "g++ -O2 -g" "g++ -O2 -static-libstdc++" "clang++ -O2 -g"; do
    echo "== $build"
    $build -pthread -o through "$PROGRAMS/waits/through.cpp"
    traced t.fxt ./through
    assert_equal "the waiters" "Mutex::Lock() follow()" "$(waiters t.fxt)"
    assert_equal "the wrapper's callers" "compact() follow() get() put()" \
        "$(waiters t.fxt --through Mutex::Lock)"
    assert_match "the vector and its strings" ' 1,011 [^'$'\n'']* core::grow\(\)' "$(heap_rows t.fxt)"
    assert_match "the map" ' 700 [^'$'\n'']* index_all\(\)' "$(heap_rows t.fxt)"
    assert_no_match "the stacks" '  (std::mutex|std::call_once|__gthread)' "$(fxtprof report t.fxt --by lock-stack)"
done

echo "== what keeps the frames"
assert_match "--all-frames" 'std::.*allocate' "$(heap_rows t.fxt --all-frames)"
assert_match "CSV" 'std::.*allocate' "$(fxtprof report t.fxt --by heap --format csv)"
assert_match "folded stacks" 'index_all\(\);std::' "$(fxtprof flame t.fxt --by heap --format folded)"
assert_no_match "a flame graph" 'std::map' "$(fxtprof flame t.fxt --by heap)"
assert_match "a whole flame graph" 'std::map' "$(fxtprof flame t.fxt --by heap --all-frames)"

echo "== the hint"
assert_match "a wrapper" "through 'Mutex::Lock' shows its 3 callers" \
    "$(fxtprof report t.fxt --by lock | tr '\n' ' ')"
assert_no_match "none" "wrapper" "$(fxtprof report t.fxt --by heap)"

for flags in -O "-O -g"; do
    echo "== rustc $flags"
    # shellcheck disable=SC2086 # they are several words
    env -u MAKEFLAGS -u MFLAGS rustc $flags -o through "$PROGRAMS/waits/through.rs"
    traced t.fxt ./through
    assert_match "the program's functions" 'through::index_all.*<through::Numbers as core::clone::Clone>::clone' \
        "$(heap_rows t.fxt)"
    assert_no_match "the library's" '  <?(std|core|alloc|hashbrown)::' "$(heap_rows t.fxt)"
    # shellcheck disable=SC2016 # it is awk's
    assert_equal "the waiter" through::await_sleeper \
        "$(lock_rows t.fxt lock '$column["call"] == "pthread_join"' waiter)"
done
