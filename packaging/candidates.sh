# shellcheck shell=bash
# The user's own processes, as PID:NAME.
_fxtprof_processes() {
    local folder name

    for folder in /proc/[0-9]*; do
        if [[ -O $folder ]] && read -r name <"$folder/comm"; then echo "${folder#/proc/}:$name"; fi
    done 2>/dev/null
}

# _fxtprof_candidates CURRENT FXTPROF WORD...
#
# What may stand at the cursor, after those words. It is read from the command's own help, so it
# suits whichever version is run. The first line is the kind: files, folders, traces, "program N"
# for a command line of which N words are typed, or words, which follow as WORD[:DESCRIPTION].
_fxtprof_candidates() {
    local current=$1 fxtprof=$2 help_text answer
    local -a subcommand=()
    shift 2

    help_text=$("$fxtprof" --help 2>/dev/null) || return
    [[ ${1-} != help ]] || shift
    while (($# > 0)) && [[ $help_text == *$'\n'Commands:* || $help_text == *$'\n'Actions:* ]]; do
        subcommand+=("$1")
        shift
        help_text=$("$fxtprof" "${subcommand[@]}" --help 2>/dev/null) || return
    done
    answer=$(CURRENT=$current TYPED=$(printf '%s\n' "$@") awk '
@AWK@
' <<<"$help_text")

    case $answer in
    categories) _fxtprof_candidates "$current" "$fxtprof" record --categories ;;
    sessions | processes | 'sessions and processes')
        echo words
        [[ $answer != sessions* ]] || "$fxtprof" session list 2>/dev/null | awk 'NR > 1 { print $1 }'
        [[ $answer != *processes ]] || _fxtprof_processes
        ;;
    *) printf '%s\n' "$answer" ;;
    esac
}
