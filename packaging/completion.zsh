#compdef fxtprof
# Completion of fxtprof for zsh.

# @CANDIDATES@

local -a typed answer candidates
local fxtprof=${(Q)words[1]}

typed=("${(@Q)words[2,CURRENT-1]}")
if [[ $PREFIX == --*=* ]]; then
    typed+=(${PREFIX%%=*})
    compset -P 1 '*='
fi
answer=(${(f)"$(_fxtprof_candidates "$PREFIX" "${fxtprof/#\~\//$HOME/}" "${typed[@]}")"})

case $answer[1] in
words)
    candidates=("${(@)answer[2,-1]}")
    _describe fxtprof candidates
    ;;
files) _files ;;
folders) _files -/ ;;
traces) _files -g '*.(fxt|dat)(|.*)(-.)' ;;
program*)
    local -i ours=$(($#typed + 1 - ${answer[1]#* }))
    shift ours words
    ((CURRENT -= ours))
    _normal
    ;;
*) return 1 ;;
esac
