#!/bin/bash
# Chrome's JSON, judged by Perfetto; and what convert does whatever the format.
# shellcheck source=tests/system/formats/lib.sh
source "$(dirname "$0")/lib.sh"
need_perfetto

sample_trace everything >all.fxt
fxtprof convert all.fxt -o all.json

seen="select ts, dur, depth, tid, hex(s.name) from $SLICES s where category != 'log'
      union all select ts, dur, cpu, tid, end_state from sched join thread using (utid) where tid != 0
      union all select 0, $PROBLEMS, 0, 0, 'problems'
      union all select ts, value, 0, 0, 'counter' from counter
      union all select o.ts, i.ts, 0, 0, 'flow' from flow
          join slice o on slice_out = o.id join slice i on slice_in = i.id
      union all select ts, dur, 0, 0, name from slice where name = 'request' and dur > 0
      union all select 0, 0, 0, 0, key || '=' || display_value from args
          where flat_key glob '*i[36][24]' or flat_key glob '*source' or flat_key glob '*real'"
# Perfetto needs the switches of an FXT trace in time order, as a merge leaves them.
fxtprof merge all.fxt -o ordered.fxt
expected=$(sql ordered.fxt "$seen" | sort -u)
assert_match "a clean load" $'0\t0\t0\t0\tproblems' "$expected"
assert_equal "Perfetto finds the same in both" "$expected" \
    "$(sql all.json "$seen" | sed 's/\targs\./\t/' | sort -u)"
WITH_BLOB=1 sample_trace everything | gzip | fxtprof convert - --to json -o - | node -e '
    const events = JSON.parse(require("fs").readFileSync(0)).traceEvents;
    const args = name => events.find(event => event.name === name).args;
    require("assert").deepStrictEqual([args("log"), args("bytes"), args("process_name")],
                                      [{message: "hello, log"}, {data: "AAH/"}, {name: "app"}]);'

fxtprof convert all.fxt --to FXT -o copy
assert_equal "FXT to FXT" "$(records all.fxt)" "$(records copy)"

head -c -12 all.fxt >cut.fxt
cp all.fxt bad.fxt
overwrite bad.fxt "$(fxtprof dump all.fxt | awk '$2 == "complete" && !found++ { print $1 + 3 }')" 1
echo "just words" >words.fxt
for format in fxt ctf dat json pprof; do
    assert_refused "cut.fxt is truncated" convert cut.fxt -o out.$format
    assert_refused "bad.fxt is corrupt" convert bad.fxt -o out.$format
    assert_refused "text" convert words.fxt -o out.$format
    assert_refused "No such file" convert missing.fxt -o out.$format
    assert_refused "No such file" convert all.fxt -o missing/out.$format
    [[ $format == ctf ]] || assert_refused "No space" convert all.fxt --to $format -o /dev/full
done
TMPDIR=missing assert_refused "scratch file in missing" convert all.fxt -o out.dat

assert_status 2 fxtprof convert all.fxt
assert_status 2 fxtprof convert all.fxt -o out.txt
assert_status 2 fxtprof convert all.fxt --to svg -o out
assert_status 2 fxtprof convert all.fxt --profile heap -o out.json
assert_status 2 fxtprof convert all.fxt --to json -o all.fxt

# A copy of the command, away from its readers, is what a build without the libraries gives.
mkdir -p elsewhere/bin folder
cp "$BUILD_DIR/fxtprof" elsewhere/bin
elsewhere/bin/fxtprof convert all.fxt -o all.dat
PATH=$PWD/elsewhere/bin:$PATH assert_refused "cannot read trace.dat.*libtracecmd-dev" convert all.dat -o out.fxt
PATH=$PWD/elsewhere/bin:$PATH assert_refused "cannot read CTF.*libbabeltrace2-dev" convert folder -o out.fxt
assert_equal "optional libraries outside the readers" "" \
    "$(ldd "$BUILD_DIR/fxtprof" "$BUILD_DIR/fxtprof-manager" "$LIBRARY" | matching -E 'babeltrace|libtrace')"
