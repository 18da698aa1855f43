#!/bin/bash
# Values reach Perfetto and the reports, and survive each command that rewrites a trace.
# shellcheck source=tests/system/values/lib.sh
source "$(dirname "$0")/lib.sh"
need jq babeltrace2 trace-cmd
need_perfetto

build known known.c
record --args 'v_*' ./known
replay >expected

echo "== Perfetto"
assert_opens t.fxt
assert_equal "the arguments" "v_color color=RED other=3 return=DARK
v_flag flag=false return=true
v_parse depth=2 return=0 text=a=1
v_point from={x=1, y=-2} return={x=11, y=-12} step=10
v_reserved more_=1 source_=a.c" "$(sql t.fxt "select name || ' ' || group_concat(pair, ' ') from (
        select name, key || '=' || display_value as pair from slice join args using (arg_set_id)
        where name in ('v_parse', 'v_color', 'v_flag', 'v_point', 'v_reserved')
            and key not in ('source', 'symbolic') order by name, key)
    group by name")"
assert_equal "their types" "text integer real" "$(sql t.fxt "select
    typeof(extract_arg(p.arg_set_id, 'text')) || ' ' || typeof(extract_arg(p.arg_set_id, 'depth')) ||
    ' ' || typeof(extract_arg(r.arg_set_id, 'b')) as types
    from slice p, slice r where p.name = 'v_parse' and r.name = 'v_reals'")"

echo "== cut, merge and convert"
same_calls() {
    assert_equal "the calls after $1" "$(<expected)" "$(replay "$2")"
}
fxtprof cut t.fxt --function 'v_*' -o cut.fxt
same_calls cut cut.fxt
fxtprof merge t.fxt -o merged.fxt
same_calls merge merged.fxt
fxtprof symbolize t.fxt -o named.fxt
same_calls symbolize named.fxt
for format in ctf dat; do
    fxtprof convert t.fxt --to $format -o t.$format
    fxtprof convert t.$format -o back.fxt
    same_calls $format back.fxt
done
assert_match "babeltrace2" 'text = "a=1", depth = 2' "$(babeltrace2 t.ctf)"
assert_match "trace-cmd" 'text=a=1 depth=2' "$(trace-cmd report t.dat | tr -d '\0')"
fxtprof convert t.fxt -o t.json
assert_equal "JSON" '["","\"é\"\n\u001b[2J\\xff"]' \
    "$(jq -c '[.traceEvents[] | select(.name == "v_text").args.text][:2]' t.json)"

echo "== the slowest calls"
build requests requests.c
record --args handle --budget 10 ./requests slow 1000
slowest() {
    fxtprof report "$1" --by call --format json | jq -r '"\(.rows | length) \(.rows[0].call)"'
}
assert_equal "the report" '3 handle(id=500, path="/500") = 501' "$(slowest t.fxt)"
assert_match "the overview" $'Slowest calls[^\n]*\n[^\n]*\n[^\n]* handle\\(id=500,' "$(fxtprof report t.fxt)"
fxtprof merge t.fxt merged.fxt -o both.fxt 2>/dev/null
assert_match "a merge" ' handle\(id=500,' "$(slowest both.fxt)"

echo "== more values than there is room for"
record --args handle --budget 200k --categories function ./requests slow 150000
assert_match "the note" "room for the values of the calls that took" "$(fxtprof report t.fxt)"
replay >calls
assert_equal "the calls" 150000 "$(grep -c ^handle calls)"
assert_between "those with values" 1 65600 "$(grep -c '^handle(' calls)"
assert_match "the slow one" 'id=75000,' "$(slowest t.fxt)"

echo "== a long string"
gcc -O2 -g -o long -x c - <<'END'
__attribute__((noipa)) int take(const char *text) { return text[0] + 3 * text[1]; }
int main(int argc, char **argv) { return take(argv[argc - 1]) == 0; }
END
take() {
    record --args take ./long "$1"
    replay | sed -E 's/^take\(text="(.*)"\) = .*/\1/'
}
text=$(printf 'x%.0s' {1..255})
assert_equal "one that just fits" "${text}y" "$(take "${text}y")"
assert_equal "one that is cut" "${text}y…" "$(take "${text}yz")"
assert_equal "one that is cut within a character" "$text…" "$(take "${text}é")"
