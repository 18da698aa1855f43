#!/bin/bash
# trace.dat out, judged by trace-cmd, and back in.
# shellcheck source=tests/system/formats/lib.sh
source "$(dirname "$0")/lib.sh"
need trace-cmd
need_reader dat

WITH_BLOB=1 sample_trace everything >all.fxt
sample_trace calls 70000 3 >calls.fxt
call_edges calls.fxt >expected.txt

for compression in zstd none; do
    assert_match "what is left out" 'trace.dat cannot hold them: the profile' \
        "$(fxtprof convert all.fxt --compression $compression -o all.dat 2>&1)"
    assert_match "the header" "7.\[Version\].*$compression.\[Compression algorithm\]" \
        "$(trace-cmd dump -i all.dat --summary)"
    assert_match "the structure" "is a valid trace-cmd file" "$(trace-cmd dump -i all.dat --validate)"
    trace-cmd report -t all.dat 2>warnings.txt | sed 's/\xc2\xa0/ /g' >all.txt
    assert_equal "trace-cmd's complaints" "" "$(<warnings.txt)"
    while read -r line; do
        grep -qF -- "$line" all.txt || fail "trace-cmd does not print: $line"
    done <<'EOF'
app-100   [000]  1000.000000100: funcgraph_entry:                   |  main() {
app-100   [000]  1000.000000200: funcgraph_entry:                   |    operator new(unsigned long)() {
app-100   [000]  1000.000000300: funcgraph_entry:        0.100 us   |      leaf();
app-100   [000]  1000.000000400: funcgraph_exit:         0.200 us   |    }
app-100   [000]  1005.000000000: funcgraph_entry:        0.001 us   |    after a pause();
child-200   [000]  1000.000000050: funcgraph_entry:                   |  main() {
name-101   [001]  1000.000002000: funcgraph_entry:                   |  work() {
[001]  1000.000003100: sched_switch:         a worker with a:101 [120] S ==> swapper:0 [120]
i32=-2147483648 u32=4294967295 i64=-9223372036854775807 u64=9223372036854775807 real=0.10000000000000001 pointer=0xdeadbeef koid=101 flag=true nothing=null
data=00 01 ff
EOF
    fxtprof convert all.dat -o back.fxt
    assert_equal "every record comes back" "$(records all.fxt)" "$(records back.fxt)"

    fxtprof convert calls.fxt --compression $compression -o $compression.dat
    fxtprof convert $compression.dat -o calls-back.fxt
    call_edges calls-back.fxt | cmp - expected.txt || fail "other calls come back"
done

# An exit is printed without its name, or on the line of its entry.
grep entry expected.txt >entries.txt
trace-cmd report -t zstd.dat | awk '$4 == "funcgraph_entry:" {
    name = $NF == "{" ? $(NF - 1) : $NF; sub(/\(.*/, "", name); sub(/.*-/, "", $1); gsub(/[.:]/, "", $3)
    printf "%.0f %s %s entry\n", $3, $1, name
}' | LC_ALL=C sort | cmp - entries.txt || fail "trace-cmd prints other calls"

fxtprof convert calls.fxt --to dat -o - | cmp - zstd.dat || fail "a pipe gets another file"
trace-cmd convert -i all.dat -o six.dat --file-version 6 >/dev/null 2>&1
# libtracecmd 1.3 leaks the clock's name where version 6 gives it twice.
LSAN_OPTIONS=detect_leaks=0 fxtprof convert six.dat -o back.fxt
assert_equal "by way of version 6" "$(records all.fxt)" "$(records back.fxt)"

sample_trace calls 0 1 >empty.fxt
fxtprof convert empty.fxt -o empty.dat
assert_equal "an empty trace" "cpus=1" "$(trace-cmd report empty.dat)"
fxtprof convert empty.dat -o empty-back.fxt

for file in zstd.dat none.dat six.dat; do
    size=$(stat -c %s $file)
    for length in 12 30 500 $((size / 2)) $((size - 200)); do
        head -c "$length" $file >cut.dat
        assert_refused "truncated" convert cut.dat -o out.fxt
    done
done
overwrite zstd.dat $((65536 + 12)) 64
assert_refused "corrupt, in the events" convert zstd.dat -o out.fxt
overwrite none.dat $((3 * 65536 + 8)) 8
assert_refused "corrupt, in the events" convert none.dat -o out.ctf
