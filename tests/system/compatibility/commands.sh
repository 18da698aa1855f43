#!/bin/bash
# Each option of release 0.1's commands on traces still has its effect, in its long and short form,
# and each command still exits as it did. The figures are those of tests/traces/stored.c.
# shellcheck source=tests/system/compatibility/lib.sh
source "$(dirname "$0")/lib.sh"
need curl gzip strip readelf

# names ARGUMENT...: the first column of a table.
names() {
    fxtprof "$@" --format csv 2>/dev/null | tail -n +2 | cut -d , -f 1 | xargs
}

# records TRACE REGEX: how many lines of its dump match.
records() {
    fxtprof dump "$1" | matching -cE "$2"
}

# assert_writes ARGUMENT...: with --output, the file gets what would have been printed.
assert_writes() {
    rm -f written
    assert_equal "what $* prints with --output" "" "$(fxtprof "$@" --output written)"
    assert_equal "what $* writes" "$(fxtprof "$@")" "$(<written)"
}

check_report() {
    local sort
    assert_equal "--top" "holder waiter" "$(names report "$ALL" --top 2)"
    assert_equal "--by" "ledger_lock" "$(names report "$ALL" --by lock --top 1)"
    assert_equal "--match" "leaf leak" "$(names report "$ALL" --match leaf --match 'l*k')"
    assert_equal "--exclude" "churn" "$(names report "$ALL" --by heap --exclude leak --exclude '*dtv')"
    assert_equal "without --raw" "churn leaf" "$(names report "$ALL" --match leaf --match churn)"
    assert_equal "--raw" "leaf churn" "$(names report "$ALL" --match leaf --match churn --raw)"
    for sort in calls:leaf self:holder total:main p99:main raw-self:holder raw-total:main max:main; do
        assert_equal "--sort $sort" "${sort#*:}" "$(names report "$ALL" --sort "${sort%:*}" --top 1)"
    done
    assert_equal "--format text" "$(fxtprof report "$ALL")" "$(fxtprof report "$ALL" --format text)"
    assert_writes report "$ALL"
}

check_tree() {
    assert_equal "--function" "branch leaf" "$(names tree "$ALL" --function 'bra*')"
    assert_equal "--callers" "leaf branch main" "$(names tree "$ALL" --callers leaf)"
    assert_equal "--depth" "main waiter" "$(names tree "$ALL" --depth 1)"
    assert_equal "--min-duration" "main holder waiter" "$(names tree "$ALL" --min-duration 1ms)"
    assert_equal "--top" "main" "$(names tree "$ALL" --top 1)"
    assert_equal "--replay" 500 "$(fxtprof tree "$ALL" --replay | grep -c ' leaf$')"
    assert_match "without --raw" " 20.6 " "$(fxtprof tree "$ALL" --function branch)"
    assert_no_match "--raw" " 20.6 " "$(fxtprof tree "$ALL" --function branch --raw)"
    assert_writes tree "$ALL"
}

check_flame() {
    local measure line
    while read -r measure line; do
        assert_match "--by $measure" "(^|"$'\n'")$line(\$|"$'\n'")" \
            "$(fxtprof flame "$ALL" --by "$measure" --format folded)"
    done <<'END'
time main;branch;leaf 19673
lock waiter;pthread_mutex_lock;ledger_lock 108749410
condition main;holder;pthread_join;end of stored 67523
heap main;churn 5000
allocations main;churn 5
peak main;holder;.* 320
leaked main;leak 4096
END
    fxtprof flame "$ALL" --function leaf --raw --output out.folded
    assert_equal "--function and --raw" "leaf 28395" "$(<out.folded)"
    assert_match "--format svg" '<svg' "$(fxtprof flame "$ALL" --format svg)"
}

check_diff() {
    local pair=("$BUDGETED" "$ALL")
    assert_equal "--top" waiter "$(names diff "${pair[@]}" --top 1)"
    assert_equal "--match and --exclude" leaf "$(names diff "${pair[@]}" --match 'lea*' --exclude leak)"
    assert_match "--raw" ',28395,' "$(fxtprof diff "${pair[@]}" --raw --match leaf --format csv)"
    assert_writes diff "${pair[@]}"
    assert_status 1 fxtprof diff "${pair[@]}" --fail-above 5% --on time >/dev/null
    assert_status 0 fxtprof diff "${pair[@]}" --fail-above 50% >/dev/null
    assert_status 0 fxtprof diff "${pair[@]}" --fail-above 5% --on calls,allocations,bytes >/dev/null
}

# assert_cut WHAT CALLS OPTION...: so many calls are left.
assert_cut() {
    fxtprof cut "${INPUT:-$ALL}" --output cut.fxt "${@:3}" 2>/dev/null
    assert_equal "cut $1" "$2" "$(records cut.fxt 'complete.*category="function"')"
}

check_cut() {
    assert_cut "--from and --to" 3 --from 50ms --to 60ms
    assert_cut --absolute 2 --absolute --from 7540270200000ns --to 7540270300000ns
    assert_cut --thread 1 --thread 31
    assert_cut --function 505 --function branch
    assert_cut "--budget all" 514 --budget all
    INPUT=two.fxt assert_cut --process 4 --process 'subject*'
    fxtprof cut "$ALL" --budget 100 --output cut.fxt 2>/dev/null
    assert_between "cut --budget" 1 100 "$(records cut.fxt ' complete ')"
}

check_check_and_dump() {
    local offset
    # Each zero word is a problem, and only the first ten are shown.
    for offset in {1..12}; do head -c 8 "$ALL"; head -c 8 /dev/zero; done >faulty.fxt
    for offset in 10: 12:--all; do
        # shellcheck disable=SC2086 # an option or none
        assert_equal "check ${offset#*:}" "${offset%:*}" \
            "$(assert_status 1 fxtprof check faulty.fxt ${offset#*:} | grep -c 'offset [0-9]')"
    done
    assert_writes check "$ALL"
    assert_writes dump "$ALL"
}

time_of_done() {
    fxtprof dump "$1" | sed -n 's/.*instant time=\([0-9]*\) .*name="done".*/\1/p' | sort -n | xargs
}

check_merge() {
    fxtprof merge "$ALL" "$BUDGETED" --offset "$ALL=-1s" --output merged.fxt
    assert_match "merge --offset" '^7539379540577 ' "$(time_of_done merged.fxt)"
    fxtprof merge "$ALL" "$BUDGETED" --budget 100 --output merged.fxt
    assert_between "merge --budget" 1 100 "$(records merged.fxt ' complete ')"
    assert_equal "the merged profile" 1000 "$(calls_of merged.fxt leaf)"
}

converted() {
    rm -rf out
    fxtprof convert "$ALL" --output out "$@" 2>/dev/null
}

check_convert() {
    local profile
    converted --to fxt
    assert_equal "--to fxt" 500 "$(calls_of out leaf)"
    converted --to json
    assert_equal "--to json" 500 "$(jq '[.traceEvents[] | select(.name == "leaf")] | length' out)"
    converted --to ctf
    assert_match "--to ctf" 'CTF 1\.8' "$(<out/metadata)"
    converted --to dat --compression zstd
    assert_match "--compression zstd" 'tracing7.*zstd' "$(head -c 32 out | tr -cd '[:alnum:]')"
    converted --to dat --compression none
    assert_match "--compression none" 'tracing7.*none' "$(head -c 32 out | tr -cd '[:alnum:]')"
    for profile in time:calls lock:delay heap:alloc_space; do
        converted --to pprof --profile "${profile%:*}"
        assert_match "--profile $profile" "${profile#*:}" "$(gzip -d <out | tr -cd '[:alpha:]_')"
    done
}

check_symbolize() {
    assert_status 1 fxtprof symbolize stripped.fxt --output named.fxt
    fxtprof symbolize stripped.fxt --partial --output named.fxt
    assert_equal "--partial" 0 "$(calls_of named.fxt leaf)"
    fxtprof symbolize stripped.fxt --debug-dir symbols --output named.fxt
    assert_equal "--debug-dir" 1 "$(calls_of named.fxt leaf)"
    fxtprof symbolize stripped.fxt --debuginfod --output served.fxt
    assert_equal "--debuginfod" 1 "$(calls_of served.fxt leaf)"
}

check_flags() {
    local plain
    plain=$(fxtprof flags gcc)
    assert_match "flags" '-finstrument-functions ' "$plain"
    assert_equal "--from" "$plain" "$(fxtprof flags gcc --from "$ALL")"
    assert_match "--min-calls" 'exclude-function-list=leaf' "$(fxtprof flags gcc --from "$ALL" --min-calls 500)"
    assert_equal "--max-ns" "$plain" "$(fxtprof flags gcc --from "$ALL" --min-calls 500 --max-ns 1)"
}

# fetch_trace: from the address that the server has printed.
fetch_trace() {
    wait_until test -s address
    assert_match "--ui and --port" '^http://127\.0\.0\.1:1234/.*url=(http://127\.0\.0\.1:[0-9]+/.*)' "$(<address)"
    assert_no_match "--port 0" ':9001/' "$(<address)"
    curl --silent --noproxy '*' --max-time 20 "$(sed 's/.*url=//' address)" | cmp - "$ALL"
}

check_open() {
    local options=("$ALL" --ui http://127.0.0.1:1234 --port 0 --no-browser)
    local -x BROWSER="touch browser-was-started %s"
    rm -f address
    fxtprof open "${options[@]}" >address &
    fetch_trace
    wait $!

    rm -f address
    # The server is to be killed, so it runs as a job of this shell and not through the function.
    local keep=--keep-serving
    [[ $SPELLING != short ]] || keep=${SHORT_FORM["open $keep"]}
    "$BUILD_DIR/fxtprof" open "${options[@]}" "$keep" >address &
    fetch_trace
    fetch_trace
    kill $!
    [[ ! -e browser-was-started ]] || fail "--no-browser started a browser"
}

check_help() {
    local command
    while read -r command; do
        # shellcheck disable=SC2086 # a command and its action
        assert_match "help of $command" "^Usage: fxtprof $command" "$(fxtprof $command --help)"
    done < <(cut -d ' ' -f 1 "$RELEASE/options.txt" | uniq | tr - ' ')
}

instrumented subject "$PROGRAMS/compatibility/subject.c" -Wl,--build-id
traced subject.fxt ./subject 1 >/dev/null
fxtprof merge "$ALL" subject.fxt --output two.fxt
serve_stripped subject
traced stripped.fxt ./subject 1 >/dev/null

for part in report tree flame diff cut check_and_dump merge convert symbolize flags open help; do
    in_both_spellings "check_$part"
done
assert_all_used . '^(record|session-[a-z]*) --[^h]|--heap-sample|^open --keep-serving'

assert_match "the version" '^fxtprof [0-9]' "$(fxtprof --version)"
assert_match "the help" '^Usage: fxtprof' "$(fxtprof --help)"
assert_status 2 fxtprof 2>/dev/null
assert_status 2 fxtprof no-such-command
for command in report tree flame check dump cut symbolize 'convert --to json' "merge $ALL" "diff $ALL"; do
    read -ra words <<<"$command"
    assert_status 1 fxtprof "${words[@]}" missing.fxt --output out.fxt
    assert_status 2 fxtprof "${words[@]}" "$ALL" --output out.fxt --no-such-option
    assert_status 1 fxtprof "${words[@]}" "$ALL" --output missing/out.fxt
done
assert_status 1 fxtprof open missing.fxt --ui http://127.0.0.1:1234 --port 0 --no-browser
assert_status 1 fxtprof flags no-such-compiler
