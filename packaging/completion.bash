# shellcheck shell=bash
# Completion of fxtprof for bash. The package bash-completion is not needed, but is used if loaded.

# @CANDIDATES@

# _fxtprof_files CURRENT COMPGEN-OPTION...
_fxtprof_files() {
    compopt -o filenames 2>/dev/null
    mapfile -t COMPREPLY < <(compgen "${@:2}" -- "$1")
}

_fxtprof() {
    local current=${2-} i
    local -a typed=() places=() answer

    # Bash splits --flag=value into three words.
    for ((i = 1; i < COMP_CWORD; i++)); do
        [[ ${COMP_WORDS[i]} == = && ${COMP_WORDS[i - 1]} == --?* ]] && continue
        typed+=("${COMP_WORDS[i]}")
        places+=("$i")
    done
    mapfile -t answer < <(_fxtprof_candidates "$current" "${1/#\~\//$HOME/}" "${typed[@]}")

    COMPREPLY=()
    case ${answer[0]-} in
    words)
        answer=("${answer[@]%%:*}")
        for i in "${answer[@]:1}"; do [[ $i != "$current"* ]] || COMPREPLY+=("$i"); done
        ;;
    files) _fxtprof_files "$current" -f ;;
    folders) _fxtprof_files "$current" -d ;;
    traces)
        _fxtprof_files "$current" -o plusdirs -f -X '!*.[fd][xa]t*'
        ((${#COMPREPLY[@]} > 0)) || _fxtprof_files "$current" -f
        ;;
    'program 0') _fxtprof_files "$current" -c ;;
    program*)
        if declare -F _command_offset >/dev/null; then
            _command_offset "${places[-${answer[0]#* }]}"
        else
            _fxtprof_files "$current" -f
        fi
        ;;
    esac
    return 0
}

complete -F _fxtprof fxtprof
