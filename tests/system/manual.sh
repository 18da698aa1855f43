#!/bin/bash
# Runs the commands that the manual shows: each `sh` block, and each line after a `$ ` prompt. A page
# runs from top to bottom in a folder of its own, set up by tests/manual/PAGE.sh where there is one.
#
# A comment on the line before a block makes an exception of it:
#     <!-- exits 1 -->                   it must fail in that way
#     <!-- run by tests/system/X.sh -->  that test has the daemon or the tools that it needs
#     <!-- not run: REASON -->
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../lib.sh"

commands_of() {
    awk '
        /^```/ && !inside {
            inside = 1
            whole = $0 == "```sh"
            skips = before ~ /^<!-- (run by|not run:) /
            if (before ~ /^<!-- run by /) print "test -e \"$SOURCE_DIR/" words[4] "\""
            status = before ~ /^<!-- exits / ? words[3] : ""
            if (status) print "status=0; ("
            next
        }
        /^```/ {
            if (status) print ") || status=$?; test $status = " status
            inside = 0
        }
        inside && !skips && (whole || sub(/^\$ /, "")) { print }
        { before = $0; split($0, words) }' "$1"
}

# The program that the pages call "app", built and traced.
mkdir scene
cp "$SOURCE_DIR/examples/queue.c" scene/app.c
ln -s "$SOURCE_DIR/examples" "$SOURCE_DIR/bench" scene
instrumented scene/app scene/app.c
traced scene/app.fxt scene/app

mkdir include
cp "$SOURCE_DIR/libprofile/fxtprof.h" include
export LD_LIBRARY_PATH=$BUILD_DIR CPATH=$SCRATCH/include LIBRARY_PATH=$BUILD_DIR SOURCE_DIR
pages=("$@")
(($# > 0)) || pages=("$SOURCE_DIR/README.md" "$SOURCE_DIR"/docs/*.md)
for page in "${pages[@]}"; do
    name=$(basename "$page" .md)
    cp -a scene "$name"
    commands_of "$page" >"$name.commands"
    (
        cd "$name"
        trap 'for job in $(jobs -p); do kill "$job"; done' EXIT
        # shellcheck source=/dev/null
        [[ ! -e $SOURCE_DIR/tests/manual/$name.sh ]] || source "$SOURCE_DIR/tests/manual/$name.sh"
        # As at a prompt, where `| head` is no failure.
        set +o pipefail -x
        # shellcheck source=/dev/null
        source "../$name.commands"
    ) >"$name.log" 2>&1 </dev/null &
    # Waited for rather than tested: a condition would switch off -e inside.
    wait $! || fail "$name.md: $(tail -n 15 "$name.log")"
    echo "$name.md: $(grep -c . "$name.commands") lines"
done
assert_between "lines run" 1 10000 "$(cat ./*.commands | wc -l)"
