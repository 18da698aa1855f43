#!/bin/bash
# Runs the commands that the manual shows: each `sh` block, and each line after a `$ ` prompt. A page
# runs from top to bottom in a folder of its own, set up by tests/system/docs/setup/PAGE.sh where there is one.
#
# A comment on the line before a block makes an exception of it:
#     <!-- ends with status 0 -->        its commands may fail, but the last must exit so
#     <!-- run by tests/system/X.sh -->  that test has the daemon or the tools that it needs
#     <!-- not run: REASON -->
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../../lib.sh"
need curl clang++ make babeltrace2 trace-cmd go

commands_of() {
    awk '
        /^```/ && !inside {
            inside = 1
            whole = $0 == "```sh"
            skips = before ~ /^<!-- (run by|not run:) /
            if (before ~ /^<!-- run by /) print "test -e \"$SOURCE_DIR/" words[4] "\""
            status = before ~ /^<!-- ends with status / ? words[5] : ""
            if (status != "") print "status=0; ("
            next
        }
        /^```/ {
            if (status != "") print ") || status=$?; test $status = " status
            inside = 0
        }
        inside && !skips && (whole || sub(/^\$ /, "")) { print }
        { before = $0; split($0, words) }' "$1"
}

# The program that the pages call "app", built and traced.
mkdir scene
cp "$SOURCE_DIR/examples/queue.c" scene/app.c
ln -s "$SOURCE_DIR/examples" "$SOURCE_DIR/bench" scene
ln -s "$SCRATCH/include" scene/libprofile
instrumented scene/app scene/app.c
traced scene/app.fxt scene/app

# A browser that only fetches the trace, from a port that no other test is using.
# shellcheck disable=SC2016 # for the script
printf '#!/bin/sh\ncurl -sf --noproxy "*" -o /dev/null "${1#*url=}"\n' >browser
chmod +x browser
export BROWSER=$SCRATCH/browser
fxtprof() {
    [[ $1 != open ]] || set -- open --ui http://127.0.0.1:1234 --port 0 "${@:2}"
    command fxtprof "$@"
}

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
        # shellcheck disable=SC2317 # the trap calls it, and a setup script may replace it
        clean_up_page() { :; }
        trap 'clean_up_page; for job in $(jobs -p); do kill "$job"; done' EXIT
        # shellcheck source=/dev/null
        [[ ! -e $SOURCE_DIR/tests/system/docs/setup/$name.sh ]] || source "$SOURCE_DIR/tests/system/docs/setup/$name.sh"
        # As at a prompt, where `| head` is no failure.
        set +o pipefail -x
        # shellcheck source=/dev/null
        source "../$name.commands"
    ) >"$name.log" 2>&1 </dev/null &
    # Waited for rather than tested: a condition would switch off -e inside.
    wait $! || fail "$name.md: $(tail -n 15 "$name.log")"
    echo "$name.md: $(matching -c . "$name.commands") lines"
done
assert_between "lines run" 1 10000 "$(cat ./*.commands | wc -l)"
