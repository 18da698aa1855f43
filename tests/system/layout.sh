#!/bin/bash
# The source keeps the layout that docs/architecture.md describes.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../lib.sh"

# What each top-level folder may include, besides itself and base/.
declare -A may_use=(
    [compat]=""
    [base]=""
    [support]="protocol/"
    [fxt]=""
    [protocol]=""
    [symbolizer]="support/"
    [planner]="protocol/ support/ symbolizer/"
    [libprofile]="protocol/"
    [instrument]="libprofile/ protocol/"
    [analysis]="fxt/ support/"
    [manager]="analysis/ fxt/ planner/ protocol/ support/ symbolizer/"
    [formats]="analysis/ fxt/ support/"
    [cli]="analysis/ formats/ fxt/ protocol/ support/ symbolizer/"
)

# A subfolder may include only those before it. "." is the top-level folder's own files.
declare -A order=(
    [compat]=". linux sys"
    [base]="."
    [support]="."
    [fxt]=". file write read"
    [protocol]="arch . heap seccomp unwind values waits"
    [symbolizer]="dwarf arch . values"
    [planner]="input output arch analysis ."
    [libprofile]=". arch sys loader ipc buffer unwind timer process annotate stacks patch"
    [instrument]="arch imports calls values heap waits openmp io stacks process"
    [analysis]="util profile slices views perfetto"
    [manager]="util arch disasm modules shm calls values timeline filter archive state perf sched unwind cpu heap mmap
        waits observe annotations events drain processes output session control ."
    [formats]="util events import export ctf dat json pprof input merge"
    [cli]="term common table report tree diff annotate check cut convert dump flags open symbolize session
        browse ."
)
folders=("${!may_use[@]}")
MAX_FILES=32

sources() {
    find "${folders[@]}" -name '*.[ch]' | LC_ALL=C sort
}

# search REGEX FILE...: as grep, but finding nothing is no failure.
search() {
    grep -rnE "$@" || (($? == 1))
}

bad_includes() {
    local top rules=()
    for top in "${folders[@]}"; do rules+=("$top:base/ ${may_use[$top]}:${order[$top]//$'\n'/}"); done
    sources | xargs grep -HE '^\s*#\s*include\s*["<]' | awk -v rules="$(printf '%s;' "${rules[@]}")" '
        function subfolder(path, parts) { return split(path, parts, "/") > 2 ? parts[2] : "." }
        function top(path) { return substr(path, 1, index(path, "/") - 1) }
        BEGIN {
            for (n = split(rules, rule, ";") - 1; n > 0; n--) {
                split(rule[n], part, ":")
                ours[part[1]]
                for (i = split(part[2], name, " "); i > 0; i--) allowed[part[1], name[i]]
                for (i = split(part[3], name, " "); i > 0; i--) rank[part[1], name[i]] = i
            }
        }
        {
            from = substr($0, 1, index($0, ":") - 1)
            split($0, quoted, /["<>]/)
            to = quoted[2]
            if (!((top(from), subfolder(from)) in rank))
                print from " is in a folder that has no place in the order"
            else if (top(to) == top(from))
                is_bad = rank[top(to), subfolder(to)] > rank[top(from), subfolder(from)]
            else if (top(to) in ours)
                is_bad = !((top(from), top(to) "/") in allowed || (top(from), to) in allowed)
            else
                is_bad = to ~ /^(\.\.|tests|bench|examples)\//
            if (is_bad) print from " includes " to
            is_bad = 0
        }'
}

# The traced process must not load GLib.
glib_in_the_runtime() {
    search '#\s*include\s*<(glib|gio/|gmodule)' instrument libprofile protocol base
}

# fxtprof.h is installed alone, so it is the one exception.
misplaced_architecture_code() {
    search --include='*.[ch]' --exclude-dir=arch --exclude=fxtprof.h \
        '^\s*#.*__(x86_64|aarch64)__' "${folders[@]}"
}

crowded_folders() {
    find "${folders[@]}" tests -type f \( -name '*.[ch]' -o -name '*.cpp' -o -name '*.sh' \) \
        -printf '%h\n' | sort | uniq -c | awk -v limit=$MAX_FILES '$1 > limit { print $2 }'
}

# The types that headers define and the functions that they declare. Each architecture has its own
# version of the same names, so only one is read.
# shellcheck disable=SC2016 # awk expands them
names_with_two_meanings() {
    sources | grep '\.h$' | grep -v /aarch64/ | xargs awk '
        /^(typedef )?(struct|enum|union) [a-z_0-9]+ \{/ { sub(/^typedef /, ""); print "type", $2, FILENAME }
        /^[a-zA-Z].*\(/ && !/^(typedef|extern|_Static_assert|[A-Z_]+\(|enum \{)/ {
            sub(/__attribute__\(\(.*\)\) /, "")
            sub(/\(.*/, "")
            sub(/.*[ *]/, "")
            if ($0 != "") print "function", $0, FILENAME
        }' | sort -u | awk '{ key = $1 " " $2 } key == last { print key } { last = key }'
}

undocumented_folders() {
    local top subfolder
    for top in "${folders[@]}"; do
        for subfolder in ${order[$top]}; do
            subfolder=$top/${subfolder#.}
            grep -qF "\`${subfolder%/}/\`" docs/architecture.md || echo "$subfolder"
        done
    done
}

# check RULE CHANGE: the rule finds nothing, and does find a fault once CHANGE has been made.
check() {
    local found
    found=$(cd "$SOURCE_DIR" && "$1")
    assert_equal "${1//_/ }" "" "$found"
    rm -rf copy
    mkdir copy
    (cd "$SOURCE_DIR" && cp -r --no-preserve=mode "${folders[@]}" tests docs "$SCRATCH/copy")
    found=$(cd copy && eval "$2" && "$1")
    [[ -n $found ]] || fail "$1 does not notice: $2"
}

check bad_includes "echo '#include \"manager/drain/decoder.h\"' >>manager/state/recording.c"
check bad_includes "echo '#include \"manager/util/procfs.h\"' >>cli/main.c"
check bad_includes "echo '#include \"support/patterns.h\"' >>libprofile/sys/clock.c"
check bad_includes "mkdir formats/new && echo '#include <stdio.h>' >formats/new/new.c"
check glib_in_the_runtime "echo '#include <glib.h>' >>protocol/settings.c"
check misplaced_architecture_code "echo '#ifdef __aarch64__' >>manager/main.c"
check crowded_folders "touch cli/dump/{0..$MAX_FILES}.c"
check names_with_two_meanings "echo 'struct track {' >formats/util/new.h"
check names_with_two_meanings "echo 'void *timeline_new(void);' >formats/util/new.h"
check undocumented_folders "sed -i '/manager.heap/d' docs/architecture.md"
