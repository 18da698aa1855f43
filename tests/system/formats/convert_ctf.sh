#!/bin/bash
# CTF out, judged by babeltrace2, and back in.
# shellcheck source=tests/system/formats/lib.sh
source "$(dirname "$0")/lib.sh"
need babeltrace2
need_reader ctf

# printed_calls FOLDER: as call_edges, from what babeltrace2 prints.
printed_calls() {
    babeltrace2 --clock-cycles --no-delta "$1" | tr -d '[]",' |
        awk '$2 ~ /func_/ { printf "%.0f %s %s %s\n", $1, $9, $23, $2 ~ /entry/ ? "entry" : "exit" }' |
        LC_ALL=C sort
}

WITH_BLOB=1 sample_trace everything >all.fxt
assert_match "what is left out" 'CTF cannot hold them: the profile.*heap flame graph, object labels \(1\)' \
    "$(fxtprof convert all.fxt --to ctf -o all 2>&1)"
assert_equal "a stream for each thread and CPU" "cpu_1 metadata thread_100_100 thread_100_101 thread_200_200" \
    "$(find all -type f -printf '%P\n' | LC_ALL=C sort | xargs)"

babeltrace2 --clock-cycles --no-delta all >all.txt 2>warnings.txt
assert_match "the discarded count" "discarded 77 events" "$(<warnings.txt)"
while read -r line; do
    grep -qF -- "$line" all.txt || fail "babeltrace2 does not print: $line"
done <<'EOF'
1000000000200] alpha lttng_ust_cyg_profile:func_entry: { vpid = 100, vtid = 100, procname = "app" }, { addr = 0x1000010, call_site = 0x0, name = "operator new(unsigned long)", source = "dir with space/app.c:7" }
1000134217728] alpha lttng_ust_cyg_profile:func_exit:
1005000000001] alpha lttng_ust_cyg_profile:func_exit:
call_site = 0x0, name = "annotated" }
i32 = -2147483648, u32 = 4294967295, i64 = -9223372036854775807, u64 = 9223372036854775807, real = 0.1, pointer = 0xDEADBEEF
data = [ [0] = 0x0, [1] = 0x1, [2] = 0xFF ]
1000000000139] alpha fxtprof:instant: { vpid = 200, vtid = 200, procname = "child" }, { category = "app", label = "typed", field39 = 39 }
label = "pthread_mutex_lock", object = 0x1000, name = "hot_lock" }
label = "heap", id = 0, bytes = 4096 }
{ message = "hello, log" }
1000000003100] alpha sched_switch: { cpu_id = 1 }, { prev_comm = "a worker with a long name", prev_tid = 101, prev_prio = 120, prev_state = 1,
EOF
assert_match "the wall clock" '^\[1700001000\.000000050\]' "$(babeltrace2 --clock-seconds all 2>/dev/null)"

fxtprof convert all -o back.fxt
assert_equal "every record comes back" "$(records all.fxt)" "$(records back.fxt)"
assert_match "a parent precedes the child that starts with it" $'"twin" .*\n.*"twin\'s child"' \
    "$(fxtprof dump back.fxt | grep complete)"

# More calls than one sorted run or one packet holds.
sample_trace calls 70000 3 >calls.fxt
fxtprof convert calls.fxt -o calls.ctf
call_edges calls.fxt >expected.txt
printed_calls calls.ctf | cmp - expected.txt || fail "babeltrace2 prints other calls"
fxtprof convert calls.ctf -o calls-back.fxt
call_edges calls-back.fxt | cmp - expected.txt || fail "other calls come back"

# A real recording, whose buffer is too small for it.
instrumented calls "$WORKLOADS/calls.c"
FXTPROF_MODE=oneshot FXTPROF_BUFFER=256k traced dropped.fxt ./calls 22 >/dev/null
fxtprof convert dropped.fxt -o dropped.ctf
assert_match "what the manager dropped" "discarded [0-9]{5,6} events" "$(babeltrace2 dropped.ctf 2>&1 >/dev/null)"

# Deeper than the reader pairs entries with exits.
sample_trace nested 66000 >deep.fxt
fxtprof convert deep.fxt -o deep.ctf
fxtprof convert deep.ctf -o deep-back.fxt
assert_equal "a deep recursion" "$(fxtprof report deep.fxt --format csv)" "$(fxtprof report deep-back.fxt --format csv)"

sample_trace calls 3000 1500 >threads.fxt
(ulimit -n 64; fxtprof convert threads.fxt -o threads.ctf; fxtprof convert threads.ctf -o threads-back.fxt)
assert_equal "more threads than descriptors" "$(call_edges threads.fxt)" "$(call_edges threads-back.fxt)"
assert_equal "babeltrace2, with the usual limit on descriptors" "$(call_edges threads.fxt)" \
    "$(ulimit -Sn 1024; printed_calls threads.ctf)"
fxtprof convert threads.fxt -o threads.ctf

sample_trace calls 0 1 >empty.fxt
fxtprof convert empty.fxt -o empty.ctf
assert_equal "an empty trace" "" "$(babeltrace2 empty.ctf)"

fxtprof convert calls.fxt --to ctf -o all/
assert_equal "an earlier export is replaced" "$(ls calls.ctf)" "$(ls all)"
touch all/notes.txt
assert_refused "holds notes.txt" convert calls.fxt --to ctf -o all
assert_refused "not a folder" convert calls.fxt --to ctf -o all.txt
assert_refused "is a folder" convert calls.fxt --to ctf -o -
assert_status 2 fxtprof convert calls.ctf --to ctf -o calls.ctf
assert_status 2 fxtprof convert calls.ctf -o calls.ctf/inside.fxt

# The scratch file fits under this limit, and a stream does not.
sample_trace calls 20000 1 >one.fxt
(trap '' XFSZ; ulimit -f 1000; assert_refused "File too large" convert one.fxt -o one.ctf)

cp -r calls.ctf cut.ctf
truncate -s 300000 cut.ctf/thread_100_101
assert_refused "truncated or corrupt" convert cut.ctf -o out.fxt
cp -r calls.ctf bad.ctf
overwrite bad.ctf/thread_100_101 80 16
assert_refused "corrupt" convert bad.ctf -o out.fxt
truncate -s 900 bad.ctf/metadata
# libbabeltrace2 leaks when it gives up on metadata.
LSAN_OPTIONS=detect_leaks=0 assert_refused "corrupt" convert bad.ctf -o out.json
mkdir nothing
assert_refused "not a CTF trace" convert nothing -o out.fxt

# CTF 2, with its metadata as text and in a packet.
printf '\036{"type": "preamble", "version": 2}\n' >bad.ctf/metadata
assert_refused "is in CTF 2, .*--trace-format=ctf-1.8" convert bad.ctf -o out.fxt
assert_refused "seems to be CTF 2 metadata" convert bad.ctf/metadata -o out.fxt
{ printf '\x57\x1d\xd1\x75'; head -c 31 /dev/zero; printf '\2\0'; } >bad.ctf/metadata
assert_refused "is in CTF 2" convert bad.ctf -o out.fxt
