# shellcheck shell=bash
# For the tests of browse and top: a program that takes orders, and a terminal of their own.
# shellcheck source=tests/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../lib.sh"
# shellcheck source=tests/orders.sh
source "$SOURCE_DIR/tests/orders.sh"
need pgrep

export FXTPROF_QUIET=1
instrumented shop "$PROGRAMS/screen/shop.c"

# start_shop COMMAND...: sets SHOP to its pid, once it is waiting for an order.
start_shop() {
    start_taking_orders "$@"
    SHOP=$!
}

end_shop() {
    end_orders "$SHOP"
}

# Whether no manager has this process as its root.
has_no_session() {
    ! grep -q "@fxtprof/$UID/pid/$1/" /proc/net/unix
}

in_tmux() {
    LC_ALL=C.UTF-8 tmux -u -f /dev/null -S "$SCRATCH/tmux" "$@" 8>&- 9<&-
}

# Opens a shell of 80 by 24, whose prompt has the last exit status.
open_terminal() {
    need tmux
    [[ -x $BUILD_DIR/fxtprof-screen ]] || skip package "the screen: ncurses was not found"
    at_exit 'in_tmux kill-server 2>/dev/null'
    # shellcheck disable=SC2016 # that shell expands it
    in_tmux set -g status off \; set -g default-terminal screen \; new-session -d -x 80 -y 24 \
        env -u NO_COLOR -u PROMPT_COMMAND HISTFILE= 'PS1=status $?> ' bash --norc --noprofile
    await 'status 0>'
}

keys() {
    in_tmux send-keys "$@"
}

# run COMMAND: types it on an empty screen.
run() {
    keys C-l
    keys -l "$1"
    keys Enter
}

# shows REGEX: whether a line of the screen matches. It leaves the screen in SCREEN.
shows() {
    SCREEN=$(in_tmux capture-pane -p)
    LC_ALL=C.UTF-8 grep -qE -- "$1" <<<"$SCREEN"
}

# await REGEX...: waits until each matches some line.
await() {
    local regex
    SCREEN=
    for regex; do wait_until shows "$regex"; done
}

# The hints are drawn last.
await_whole() {
    await "$@" '\? help  q (quit|back)$'
}

# shellcheck disable=SC2016 # it is expanded at the exit
at_exit '[[ ! -s $STATE_DIR/failures ]] || echo "${SCREEN:-}" >&2'

# terminal_is FORMAT VALUE
terminal_is() {
    [[ $(in_tmux display -p "$1") == "$2" ]]
}

screen_pid() {
    pgrep -P "$(in_tmux display -p '#{pane_pid}')" -x fxtprof-screen
}
