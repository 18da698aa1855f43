#!/bin/bash
# However the program dies, the trace has every call up to the last, and the cause.
# shellcheck source=tests/system/processes/lib.sh
source "$(dirname "$0")/lib.sh"

check() {
    local death how status cause
    for death in abort:134:SIGABRT segfault:139:SIGSEGV overflow:139:SIGSEGV terminate:143:SIGTERM \
        interrupt:130:SIGINT kill:137:SIGKILL _exit:5: exit_group:5: quick_exit:5:; do
        IFS=: read -r how status cause <<<"$death"
        assert_unharmed "$how.fxt" ./dying "$how"
        assert_equal "status after $how" "$status" "$STATUS"
        local paths=("main 1" "main>work 5000" "main>die 1")
        [[ $how != quick_exit ]] || paths+=("main>die>last_words 1")
        # This one is linked into the program.
        if [[ $how == quick_exit ]] && is_patched; then paths+=("main>die>at_quick_exit 1"); fi
        assert_profile "$how.fxt" "${paths[@]}"
        # Under the preload alone, an older kernel forgets the cause once the parent has waited.
        if [[ $LAUNCHER == record ]]; then
            assert_match "cause of $how" "${cause:+killed by }${cause:-exited with status 5}" \
                "$(fxtprof dump "$how.fxt" | grep -E 'killed|exited')"
        fi
        [[ -n $cause ]] || assert_match "message after $how" "wrote $how.fxt" "$MESSAGES"
    done
    is_last_cell || return 0
    need_perfetto
    assert_equal "unfinished calls" $'main\ndie' "$(sql kill.fxt "select name from slice
        where extract_arg(arg_set_id, 'unfinished') order by ts")"
}

across_matrix check processes/dying.c
