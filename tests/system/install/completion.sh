#!/bin/bash
# Completion in bash and zsh, loaded as the manual says.
# shellcheck source=tests/system/install/lib.sh
source "$(dirname "$0")/lib.sh"

install_staged
link_usual_prefix
PATH=$bindir:$PATH
mkdir -p files/sub
cd files
touch run.fxt run.log

eval "$(from_manual Completion bash)"
assert_match "what bash calls" ' -F _fxtprof fxtprof$' "$(complete -p fxtprof)"

# offers WORD...: for the last word. Call it in a subshell.
offers() {
    COMP_WORDS=(fxtprof "$@") COMP_CWORD=$#
    # Completion runs in the user's own shell, where a command that fails is no error.
    trap - ERR
    _fxtprof fxtprof "${*: -1}" || fail "completion failed"
    echo "${COMPREPLY[*]}"
}

all_commands >../commands
assert_equal commands "$(grep -v ' ' ../commands | xargs)" "$(offers '')"
assert_equal "the command's own options" "--help --version" "$(offers -)"
while read -ra words; do
    flags=$(flags_of "${words[@]}" | xargs)
    assert_equal "options of ${words[*]}" "${flags:---help}" "$(offers "${words[@]}" --)"
done <../commands

assert_equal "after help" report "$(offers help rep)"
assert_equal "a setting's choices" "streaming circular oneshot" "$(offers record --mode '')"
assert_equal "a choice after =" circular "$(offers record --mode = c)"
assert_equal "a short option's choices" "text csv json" "$(offers report -f '')"
assert_equal "what to patch" auto "$(offers record -P '')"
assert_equal "views to browse" "function tree cpu lock io heap summary thread" "$(offers browse --by '')"
assert_equal "a rate" off "$(offers record --sample '')"
categories="function thread lock heap sched io log cpu"
assert_equal categories "$categories" "$(offers record --categories '')"
assert_equal "categories of a start" "$categories" "$(offers session start --categories '')"
assert_match "a process to record" "\\b$$\\b" "$(offers record --pid '')"
assert_match "a process to watch" "\\b$$\\b" "$(offers top '')"
assert_equal "a number" "" "$(offers report --top '')"
assert_equal traces "run.fxt sub" "$(offers report --top 3 --raw '')"
assert_equal "a trace by another name" run.log "$(offers report run.l)"
assert_equal "an output" run.log "$(offers dump -o run.l)"
assert_equal folders sub "$(offers symbolize --debug-dir '')"
assert_match "the program to record" '\bpkg-config\b' "$(offers record -o out.fxt -- pkg-conf)"
assert_equal "the program's options" "" "$(offers record ./app --mo)"
assert_equal "an unknown command" "" "$(offers nonsense '')"

session=completion-$$
fxtprof session init "$session" --output ../session.fxt
at_exit "fxtprof session terminate $session"
offered=$(offers session start "${session%?}")
assert_match "a session's name" "\\b$session\\b" "$offered"
assert_match "a session to watch" "\\b$session\\b" "$(offers top '')"
assert_match "a session to join" "\\b$session\\b" "$(offers record --session '')"

echo "== choices that the help gives in prose are those that the command accepts"
while read -r command flag others; do
    accepted=$(assert_status 2 fxtprof "$command" "$flag" '?' ${others:+"$others"} run.fxt -o out 2>&1 |
        sed -n 's/.* accepts \(.*\), not .*/\1/p' | tr -d , | xargs -n 1 | sort)
    assert_match "the choices of $command $flag" '[a-z]' "$accepted"
    assert_equal "$command $flag" "$accepted" "$(offers "$command" "$flag" '' | xargs -n 1 | sort)"
done <<'END'
report --by
report --format
tree --by
flame --by
flame --format
convert --to
convert --profile --to=pprof
convert --compression --to=dat
END

need zsh
from_manual Completion zsh >../zshrc
# What is typed, and in brackets what Tab adds.
lines=(
    'fxtprof rep[ort ]'
    'fxtprof record --min[-duration ]'
    'fxtprof record --mode c[ircular ]'
    'fxtprof record --mode=c[ircular ]'
    'fxtprof record -P a[uto ]'
    'fxtprof report --raw r[un.fxt ]'
    'fxtprof symbolize -d s[ub/]'
    'fxtprof record -q -- pkg-confi[g ]'
    'fxtprof record --mode=circular fxtprof flam[e ]'
)
assert_equal zsh "$(printf '%s\n' "${lines[@]}" | tr -d '[]')" \
    "$(HOME=$SCRATCH timeout 60 zsh -f "$SOURCE_DIR/tests/tools/complete.zsh" ../zshrc "${lines[@]%[*}")"
