# Follows help.awk, and prints what may stand at the cursor: see candidates.sh.
# The environment has TYPED, the arguments before the cursor, one a line, and CURRENT, the one at it.

function option_named(word,    i) {
    for (i = 1; i <= options; i++)
        if (word == flag[i] || (word != "" && word == letter[i]))
            return i
}

# A list in brackets, or else one in prose: "What to draw: time (default); lock or heap waits".
function print_choices(text,    choices, count, i) {
    if (match(text, /\[.*\]/))
        text = substr(text, RSTART + 1, RLENGTH - 2)
    gsub(/ \([^)]*\)/, "", text)
    sub(/^.*(: any of|:|such as) /, "", text)
    count = split(text, choices, /[,;] (or )?| or | and /)
    print "words"
    for (i = 1; i <= count; i++) {
        sub(/ .*/, "", choices[i])
        print choices[i]
    }
}

# Only the help of the setting lists them, before the words "and the program...".
function print_categories(text) {
    if (sub(/ and the program.*/, "", text))
        print_choices(text)
    else
        print "categories"
}

function print_values(i) {
    if (flag[i] == "--patch")
        print "words\nauto"
    else if (flag[i] == "--sample")
        print "words\noff"
    else if (flag[i] == "--session")
        print "sessions"
    else if (flag[i] == "--categories")
        print_categories(meaning[i])
    else if (placeholder[i] == "PID")
        print "processes"
    else if (placeholder[i] ~ /^(WORD|VIEW|COLUMN|MEASURE|FORMAT|KIND|METHOD|LIST)$/)
        print_choices(meaning[i])
    else if (placeholder[i] == "TRACE")
        print "traces"
    else if (placeholder[i] == "DIR" || flag[i] == "--debug-dirs")
        print "folders"
    else if (placeholder[i] ~ /^(FILE|OUT)$/)
        print "files"
}

function print_options(    i) {
    print "words"
    for (i = 1; i <= options; i++)
        print flag[i] ":" meaning[i]
    if (actions)
        print "--help:Show the help"
    if (arguments ~ /^COMMAND/)
        print "--version:Show the version"
}

function print_actions(    i) {
    print "words"
    for (i = 1; i <= actions; i++)
        print action[i] ":" purpose[i]
}

END {
    count = split(ENVIRON["TYPED"], typed, "\n")
    runs_program = !actions && arguments ~ /COMMAND|COMPILER/
    for (i = 1; i <= count && !options_ended; i++) {
        if (typed[i] == "--")
            options_ended = 1
        else if (runs_program && typed[i] !~ /^-/)
            break
        else if (placeholder[option_named(typed[i])] != "" && ++i > count)
            wants_value = option_named(typed[count])
    }

    if (wants_value)
        print_values(wants_value)
    else if (runs_program && i <= count)
        print "program " count - i + 1
    else if (ENVIRON["CURRENT"] ~ /^-/ && !options_ended)
        print_options()
    else if (actions)
        print_actions()
    else if (runs_program)
        print "program 0"
    else if (arguments ~ /TRACE|BEFORE/)
        print "traces"
    else if (arguments ~ /NAME\|PID/)
        print summary ~ /any process/ ? "sessions and processes" : "sessions"
}
