# shellcheck shell=bash
# For the tests of fxtprof.h. Read this in place of tests/lib.sh.
# shellcheck source=tests/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../lib.sh"
export CPATH=$SOURCE_DIR/libprofile

# answers TRACE QUERY...: the rows of several one-column queries, from one load of the trace. An
# error or a loss that Perfetto meets is a row too.
answers() {
    local query union="select name || ' ' || value as line from stats
        where severity in ('error', 'data_loss') and value > 0"
    for query in "${@:2}"; do union+=" union all select * from ($query)"; done
    sql "$1" "$union"
}

# The paths of the program's own slices, through the calls around them. One on a track of its own
# starts with "async:", and flags follow in brackets.
# shellcheck disable=SC2034 # for those who read this file
ANNOTATED_PATHS="with recursive walk(id, path) as (
        select s.id, iif(t.id is null, 'async:', '') || s.name from slice s
        left join thread_track t on s.track_id = t.id where s.parent_id is null
        union all select s.id, path || '>' || s.name from slice s join walk on s.parent_id = walk.id)
    select path || iif(extract_arg(arg_set_id, 'inherited'), ' [inherited]', '')
        || iif(extract_arg(arg_set_id, 'unfinished') or dur < 0, ' [unfinished]', '')
    from walk join slice using (id) where category in ('app', 'other', 'log', 'db') order by ts"

# arguments_of NAME: a query for the arguments of the slices of that name.
arguments_of() {
    echo "select slice.name || '.' || key || ' = ' || coalesce(display_value, 'NULL')
        from slice join args using (arg_set_id)
        where slice.name = '$1' and key not in ('source', 'blob') order by args.id"
}
