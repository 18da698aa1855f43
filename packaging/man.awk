# Follows help.awk, and prints part of a man page. `part` is one of:
#   actions    only the names in the list of commands or actions
#   command    the subsection for the command `name`
#   settings   the options of `fxtprof record`, as variables

function roff(text) {
    gsub(/\\/, "\\\\e", text)
    gsub(/-/, "\\-", text)
    gsub(/\047/, "\\(aq", text)
    while (sub(/`/, "\\fB", text))
        sub(/`/, "\\fR", text)
    return (text ~ /^\./ ? "\\&" : "") text
}

function print_option(heading, i) {
    print ".TP\n\\fB" roff(heading) "\\fI" roff(placeholder[i]) "\\fR\n" roff(meaning[i]) "."
}

# Indented lines are examples.
function print_details(    i, is_example, in_example) {
    for (i = 1; i <= details; i++) {
        is_example = detail[i] ~ /^ /
        if (in_example && !is_example)
            print ".EE"
        if (detail[i] != "" && (i == 1 || detail[i - 1] == ""))
            print ".PP"
        if (is_example && !in_example)
            print ".EX"
        if (detail[i] != "")
            print roff(detail[i])
        in_example = is_example
    }
    if (in_example)
        print ".EE"
}

function print_command(    i) {
    print ".SS \"" name " " roff(arguments) "\"\n" roff(summary)
    for (i = 1; i <= options; i++)
        if (flag[i] != "--help")
            print_option((letter[i] ? letter[i] ", " : "") flag[i] (placeholder[i] ? " " : ""), i)
    print_details()
}

function print_settings(    i, variable) {
    for (i = 1; i <= options; i++) {
        variable = "FXTPROF_" toupper(substr(flag[i], 3))
        gsub(/-/, "_", variable)
        if (flag[i] !~ /^--(help|pid|duration)$/)
            print_option(variable (placeholder[i] ? "=" : "=on"), i)
    }
}

END {
    if (part == "command")
        print_command()
    else if (part == "settings")
        print_settings()
    else
        for (i = 1; i <= actions; i++)
            print action[i]
}
