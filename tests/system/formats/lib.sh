# shellcheck shell=bash
# What the tests of convert and merge share.
# shellcheck source=tests/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../lib.sh"

export PATH=$BUILD_DIR/tests/tools:$SOURCE_DIR/tests/tools:$PATH

# For queries: the slices, with their threads and processes.
export SLICES="(select slice.*, tid, upid, process.name as process_name from slice \
    join thread_track on track_id = thread_track.id join thread using (utid) join process using (upid))"

# And how many things went wrong in loading, which spares a second load for assert_opens.
export PROBLEMS="(select count(*) from stats where value > 0 and (severity != 'info' or name glob 'fuchsia*'))"

# need_reader ctf|dat
need_reader() {
    [[ -x $BUILD_DIR/fxtprof-read-$1 ]] || skip package "this build cannot read $1"
}

# records TRACE: a line for each record, sorted, without those that only maintain tables.
records() {
    fxtprof dump "$1" | cut -c13- |
        grep -vE '^(magic|provider|initialization|string|thread|blob|userspace-object)\b' |
        LC_ALL=C sort -u
}

# assert_refused REGEX ARGUMENT...: fxtprof fails with that message, and leaves no file behind.
assert_refused() {
    local before message status=0
    before=$(ls -A)
    message=$(fxtprof "${@:2}" 2>&1) || status=$?
    assert_equal "status of fxtprof ${*:2} ($message)" 1 "$status"
    assert_match "message of fxtprof ${*:2}" "$1" "$message"
    assert_equal "files after fxtprof ${*:2}" "$before" "$(ls -A)"
}

# overwrite FILE OFFSET COUNT: with bytes of all ones.
overwrite() {
    head -c "$3" /dev/zero | tr '\0' '\377' | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

# call_edges TRACE: "TIME TID NAME entry|exit" for the complete calls of a trace with plain names.
call_edges() {
    fxtprof dump "$1" | tr -d '"' | awk '$2 == "complete" {
        time = substr($3, 6); tid = $4; sub(/.*\//, "", tid); name = substr($6, 6)
        printf "%.0f %s %s entry\n%.0f %s %s exit\n", time, tid, name, time + substr($7, 10), tid, name
    }' | LC_ALL=C sort
}
