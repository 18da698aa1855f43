#!/bin/bash
# fxtprof browse, by keys and captured screens.
# shellcheck source=tests/system/screen/lib.sh
source "$(dirname "$0")/lib.sh"

objcopy --redefine-sym $'with_escapes=odd\e[2J\e]2;owned\a' --redefine-sym 'with_wide_letters=odd漢字漢字' \
    --redefine-sym $'with_bad_bytes=odd\xff\xc3(' shop
printf '%s\n' 'sell 1234' 'stock 100' hold release names | fxtprof record -o t.fxt ./shop >/dev/null

assert_status 2 fxtprof browse t.fxt >out 2>err
# shellcheck disable=SC2016 # the message has backquotes
assert_match "off a terminal" 'needs a terminal.*use `fxtprof report`' "$(<err)"
assert_no_match "the command's libraries" 'curses|tinfo' "$(readelf -d "$BUILD_DIR/fxtprof")"

open_terminal

# The tables have the report's figures, and can be filtered and sorted.
run 'fxtprof browse t.fxt'
await_whole '1 Functions +2 Tree' ' 1,234 .*weigh' ' 1/[0-9]+$'
keys / s e l l
await '^Filter: sell$' '/sell  1/1$'
assert_no_match "a filtered table" weigh "$SCREEN"
keys Escape
await ' 1,234 .*weigh'
sorted_by_calls() {
    shows 'calls↓' || {
        keys s
        wait_until screen_differs "$SCREEN"
        false
    }
}
screen_differs() {
    shows . && [[ $SCREEN != "$1" ]]
}
wait_until sorted_by_calls
await '^weigh.* shop.c:[0-9]+  1/'
keys r
await 'calls↑'
keys G
await '^weigh.* ([0-9]+)/\1$'

# From a row to its callers, from one of them to its callees, and back.
keys u
await 'Functions > +Callers of weigh' '1,234 .*└─ sell' '└─ carry_out'
keys j j d
await 'Callees of carry_out' '[├└]. stock' '[├└]. hold_till'
keys Left
await 'Callers of weigh' '^carry_out .* 3/4$'
keys q
await 'calls↑'

# The tree folds, and a search unfolds it.
keys 2 C
await '\+ main$'
assert_no_match "a folded tree" carry_out "$SCREEN"
keys / w e i g h Enter
await '1,234 .*└─ weigh$' '^weigh .*/weigh '
keys - -
await '\+ carry_out$'
keys Enter
await '─ carry_out$' '\+ sell$'
keys / n o n e Enter
await '^Not found'

# Locks, I/O and the heap lead to their stacks and their source.
keys 4
await ' 1 +contention +till +cashier'
keys Enter
await 'Stacks of till' 'waiting in +cashier +shop.c:' 'released by +carry_out'
keys 5
await 'usleep .*hold_till'
keys 6
await '100 KiB +100 .* stock'
keys t
await '100 KiB in 100 allocations' 'allocated in +stock'
keys a
await 'Source of stock' '100 +100 KiB .*blocks\[block_count\+\+\]'
keys Right Right
await 'the shelf'
keys 7
await '^Run +./shop'
keys '?'
await 'Go back, or quit'
keys q 8
await 'cashier'

has_lines() {
    shows . && (($(wc -l <<<"$SCREEN") == $1))
}

# Names stay text, and their columns stay in line at any size.
keys 1 / o d d Enter
await '/odd  1/3$' 'odd\\x1b\[2J\\x1b\]2;owned\\x07' 'odd��\(' 'odd漢字漢字'
assert_no_match "the terminal's title" owned "$(in_tmux display -p '#{pane_title}')"
in_tmux resize-window -x 200 -y 30
await 'p99 .* source$'
wait_until has_lines 30
starts=$(grep -E ' odd.*shop.c' <<<"$SCREEN" | sed 's/shop.c.*//; s/漢字/wide/g; s/�/?/g' | awk '{ print length }')
assert_equal "where the sources start" "3 1" "$(wc -l <<<"$starts") $(sort -u <<<"$starts" | wc -l)"
in_tmux resize-window -x 12 -y 3
keys 2 7 1
in_tmux resize-window -x 80 -y 24
await_whole '/odd  1/3$'
assert_match "colour" $'\e\\[36m' "$(in_tmux capture-pane -p -e)"

# The terminal is restored, however it ends.
is_restored() {
    terminal_is '#{alternate_on} #{cursor_flag} #{keypad_cursor_flag}' '0 1 0'
}
keys C-z
await 'Stopped'
wait_until is_restored
run fg
await_whole '/odd  1/3$'
keys q
await 'status 0>'
wait_until is_restored

# Without readline, which sets the modes itself.
for signal in INT TERM HUP; do
    run "sh -c 'trap : INT; stty -g >before; fxtprof browse t.fxt; echo \$? >status; stty -g >after; echo done-\$0' $signal"
    await_whole weigh
    kill -s $signal "$(pgrep -P "$(pgrep -P "$(in_tmux display -p '#{pane_pid}')")")"
    await "^done-$signal"
    wait_until is_restored
    assert_equal "after SIG$signal" "$(<before) $((128 + $(kill -l $signal)))" "$(<after) $(<status)"
done

run 'NO_COLOR=1 LC_ALL=C fxtprof browse - <t.fxt'
await_whole 'odd\?{8}' '[a-z]v '
assert_no_match "NO_COLOR" $'\e\\[[0-9;]*3[0-9]m' "$(in_tmux capture-pane -p -e | sed $'s/\e\\[39m//g')"
keys C-c
await 'status 130>'

# This function's 539 µs of waiting were for the manager. Its own time already lacks them.
cp "$SOURCE_DIR/tests/traces/1/patched.fxt" .
run 'fxtprof browse patched.fxt'
await_whole '% +364 µs +364 µs .* 539 µs .*work'
keys q
await 'status 0>'

run 'fxtprof browse missing.fxt'
await 'missing.fxt' 'status 1>'
! is_sanitized || skip_rest sanitizer "an unknown terminal, for which ncurses leaks"
run 'TERM=unheard-of fxtprof browse t.fxt'
await "the terminal 'unheard-of' is not known" 'status 1>'
