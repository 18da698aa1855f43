# Reads one --help text of fxtprof, for the END of the program that follows. Both are put between
# single quotes in the completion files, and so hold none.
#
#   arguments, summary                      what follows the name in the usage line; the next line
#   actions: action[i], purpose[i]          the list of commands or actions, if there is one
#   options: letter[i], flag[i], placeholder[i], meaning[i]
#   details: detail[i]                      the remaining lines

NR == 1 {
    arguments = $0
    sub(/^Usage:( [a-z]+)+ */, "", arguments)
    next
}
summary == "" { summary = $0; next }
/^(Commands|Actions|Options):$/ { list = $0; next }
$0 == "" { list = "" }

list == "Options:" && /^  (-.,|   ) --/ {
    options++
    letter[options] = $1 ~ /,$/ ? substr($1, 1, 2) : ""
    $0 = substr($0, 7)
    flag[options] = $1
    # A placeholder is one space after its flag, and has no small letters.
    if (index($0, $1 " " $2) == 1 && $2 !~ /[a-z]/)
        placeholder[options] = $2
    $0 = substr($0, length($1 " " placeholder[options]) + 1)
}
list == "Options:" {
    $1 = $1
    meaning[options] = meaning[options] (meaning[options] == "" ? "" : " ") $0
    next
}
list != "" {
    action[++actions] = $1
    sub(/^ *[^ ]+ +/, "")
    purpose[actions] = $0
    next
}
details || $0 != "" { detail[++details] = $0 }
