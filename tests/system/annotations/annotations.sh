#!/bin/bash
# Every macro and type of argument of fxtprof.h, as Perfetto shows it.
# shellcheck source=tests/system/annotations/lib.sh
source "$(dirname "$0")/lib.sh"
need_perfetto
CPP_COMPILERS=(g++)
if runs_natively "clang++"; then CPP_COMPILERS+=(clang++); fi
need "${CPP_COMPILERS[@]}"
export FXTPROF_QUIET=1

shown() {
    answers "$1" "$ANNOTATED_PATHS" "$(arguments_of typed)" "$(arguments_of 'item 1')" \
        "$(arguments_of download)" "$(arguments_of dump)" \
        "select 'total ' || extract_arg(arg_set_id, 'size') || ' ' ||
            (extract_arg(arg_set_id, 'object') > 0) from slice where name = 'total'" \
        "select 'long ' || length(extract_arg(arg_set_id, 'text')) from slice where name = 'long'" \
        "select a.name || ' -> ' || b.name from flow join slice a on slice_out = a.id
            join slice b on slice_in = b.id where a.category = 'app' order by a.ts" \
        "select name || ' ' || group_concat(value) from counter join counter_track t
            on track_id = t.id where name like 'queue%' group by name"
}

expected=$(
    cat <<'END'
main>typed>typed
main>typed>typed>moment
main>dynamic>named>first
main>dynamic>named>first>first
main>dynamic>named>second
main>dynamic>named>second>second
main>dynamic>item 0
main>dynamic>item 0>even
main>dynamic>item 1
main>dynamic>item 1>odd
main>answer 42
main>total
main>large>dump
main>large>long
async:download
main>hand_over>produce
main>hand_over>produce>child
consume>relay
consume>relay>child
consume>consume
async:download>halfway
typed.null = null
typed.bool = true
typed.int32 = -32
typed.uint32 = 4000000000
typed.int64 = -6400000000
typed.uint64 = 6400000000
typed.double = 2.5
typed.string = a "b" é
typed.part = abc
typed.pointer = 0x0
typed.koid = 77
typed.any_long = -5
typed.any_text = text
typed.any_real = 0.25
item 1.before = 1
item 1.after = 1
download.path = /index
download.async_id = 9
download.status = 200
dump.size = 99999
dump.preview = xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx
total 4 1
long 30000
produce -> relay
relay -> consume
queue:length:4 1.0,2.0,3.0
queue:load:4 0.5,1.0,1.5
END
)

instrumented annotations "$PROGRAMS/annotations/annotations.c"
assert_equal "untraced" "verbose 0 evaluated 0 errno 1" "$(./annotations)"
assert_equal "traced" "verbose 1 evaluated 1 errno 1" "$(traced all.fxt ./annotations)"
assert_equal "what Perfetto shows" "$expected" "$(shown all.fxt)"
FXTPROF_BUDGET=all traced live.fxt ./annotations >/dev/null
assert_equal "with BUDGET=all" "$expected" "$(shown live.fxt)"
fxtprof check all.fxt >/dev/null || fail "fxtprof check"

# The records that Perfetto skips are there for other readers.
dump=$(fxtprof dump all.fxt)
assert_match "log record" $'log[^\n]*answer 42' "$dump"
assert_match "object record" $'object[^\n]*total' "$dump"
assert_match "blob argument" '"blob": [^,]*010203' "$dump"
assert_match "blob record" $'blob[^\n]*dump' "$dump"

assert_equal "a category that is off" "verbose 0 evaluated 0 errno 1" \
    "$(FXTPROF_CATEGORIES='-verb*' traced some.fxt ./annotations)"
FXTPROF_CATEGORIES=other traced other.fxt ./annotations >/dev/null
assert_equal "one category alone" "second" "$(answers other.fxt "$ANNOTATED_PATHS")"

instrumented plain "$PROGRAMS/annotations/annotations.c" -DNFXTPROF -O0
OPTIMIZE=-O0 instrumented annotations "$PROGRAMS/annotations/annotations.c"
traced plain.fxt ./plain >/dev/null
traced annotated.fxt ./annotations >/dev/null
assert_equal "annotations leave the profile alone" "$(profile_paths plain.fxt | grep -v evaluated)" \
    "$(profile_paths annotated.fxt | grep -v evaluated)"

z=zzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzzz
for compiler in "${CPP_COMPILERS[@]}"; do
    "$compiler" -std=c++11 -O2 -g -finstrument-functions -o scopes "$PROGRAMS/annotations/annotation_scopes.cpp"
    traced scopes.fxt ./scopes
    assert_equal "C++ with $compiler" "catching on a thread
trying on a thread
throwing on a thread
caught in catching
text.value = $z
truth.value = true
real.value = 1.5
$z name.value = $z temporary" "$(answers scopes.fxt \
        "select slice.name || ' on a thread' from slice join thread_track t on track_id = t.id
            where category = 'app' and slice.name like '%ing' order by ts" \
        "select s.name || ' in ' || p.name from slice s join slice p on s.parent_id = p.id
            where s.name = 'caught'" \
        "$(arguments_of text)" "$(arguments_of truth)" "$(arguments_of real)" \
        "$(arguments_of "$z name")")"
done
