/* ncurses restores the terminal at Ctrl-Z by itself. The signals that end us only set a flag, and
 * are blocked except while we wait, so that none is missed. */
#define NCURSES_WIDECHAR 1

#include "cli/browse/screen.h"

#include <curses.h>
#include <langinfo.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>
#include <wchar.h>

#include "cli/term/messages.h"
#include "cli/term/text.h"

enum { ESCAPE_DELAY_MS = 25 };

static volatile sig_atomic_t ending_signal;

struct screen {
    struct browser *browser;
    struct monitor *monitor;
    int input_fd;
    sigset_t waiting_mask;
    bool is_paused, has_ended, has_quit;
    bool has_colour, has_unicode;
    const char *status; /* that came with the latest profile */
    char *failure;
};

static void note_signal(int signal_number)
{
    ending_signal = signal_number;
}

/* The default action follows, since the handler has been reset. */
static void restore_at_crash(int signal_number)
{
    endwin(); /* NOLINT(bugprone-signal-handler): the process is lost anyway */
    raise(signal_number);
}

static void take_signals(sigset_t *waiting_mask)
{
    static const int ENDINGS[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    static const int CRASHES[] = {SIGABRT, SIGSEGV, SIGBUS, SIGTRAP};
    sigset_t blocked;

    sigemptyset(&blocked);
    sigaddset(&blocked, SIGWINCH);
    for (size_t i = 0; i < G_N_ELEMENTS(ENDINGS); i++) {
        sigaddset(&blocked, ENDINGS[i]);
        sigaction(ENDINGS[i], &(struct sigaction){.sa_handler = note_signal}, NULL);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(CRASHES); i++)
        sigaction(
            CRASHES[i],
            &(struct sigaction){.sa_handler = restore_at_crash, .sa_flags = (int)SA_RESETHAND},
            NULL);
    sigprocmask(SIG_BLOCK, &blocked, waiting_mask);
}

void screen_pass_on_signal(void)
{
    if (!ending_signal)
        return;
    signal(ending_signal, SIG_DFL);
    raise(ending_signal);
}

/* A colour's pair has the number of its style. */
static bool start_colour(void)
{
    if (!cli_allows_colour() || !has_colors() || start_color() == ERR ||
        use_default_colors() == ERR)
        return false;
    init_pair(CLI_RED, COLOR_RED, -1);
    init_pair(CLI_GREEN, COLOR_GREEN, -1);
    init_pair(CLI_YELLOW, COLOR_YELLOW, -1);
    init_pair(CLI_CYAN, COLOR_CYAN, -1);
    return true;
}

static void set_style(const struct screen *screen, enum cli_style style, bool is_selected)
{
    static const attr_t ATTRIBUTES[CLI_REVERSE + 1] = {
        [CLI_BOLD] = A_BOLD, [CLI_DIM] = A_DIM, [CLI_REVERSE] = A_REVERSE};

    if (is_selected)
        attr_set(A_REVERSE, 0, NULL);
    else if (screen->has_colour && style >= CLI_RED && style <= CLI_CYAN)
        attr_set(A_NORMAL, (short)style, NULL);
    else
        attr_set(style == CLI_RED ? A_BOLD : ATTRIBUTES[style], 0, NULL);
}

/* For a character that the terminal lacks, or to which it would give another width than we do. */
static chtype substitute(gunichar character)
{
    static const char OURS[] = "│├└─…µ↓↑→←", PLAIN[] = "||`-~uv^><";
    const char *found = g_utf8_strchr(OURS, -1, character);

    return found ? (chtype)PLAIN[g_utf8_pointer_to_offset(OURS, found)] : '?';
}

/* Returns the column at which it ends. */
static int draw_line(const struct screen *screen, int row, const char *text, bool is_selected)
{
    enum cli_style style = CLI_PLAIN;
    int column = 0;

    move(row, 0);
    while (*text) {
        if (cli_take_style(&text, &style))
            continue;
        const wchar_t character = (wchar_t)g_utf8_get_char(text);
        const int width = (int)character_width(text);
        if (column + MAX(width, 1) > COLS)
            break;
        set_style(screen, style, is_selected);
        if ((screen->has_unicode || character < 0x80) && wcwidth(character) == width)
            addnwstr(&character, 1);
        else
            for (int i = 0; i < width; i++)
                addch(substitute((gunichar)character));
        column += width;
        text = g_utf8_next_char(text);
    }
    set_style(screen, CLI_PLAIN, is_selected);
    for (int rest = column; is_selected && rest < COLS; rest++)
        addch(' ');
    return column;
}

static void draw(const struct screen *screen)
{
    const struct screen_lines image =
        browser_draw(screen->browser, (unsigned)COLS, (unsigned)LINES);
    int column = 0;

    erase();
    for (int row = 0; row < LINES && image.lines[row]; row++)
        column = draw_line(screen, row, image.lines[row], row == image.selected);
    move(LINES - 1, MIN(column, COLS - 1));
    curs_set(image.is_typing);
    refresh();
    g_strfreev(image.lines);
}

/* Returns 0 for a key that has no meaning here. */
static gunichar translate(wint_t key, bool is_function_key)
{
    static const struct {
        wint_t theirs;
        gunichar ours;
    } KEYS[] = {
        {KEY_UP, PRESS_UP},
        {KEY_DOWN, PRESS_DOWN},
        {KEY_LEFT, PRESS_LEFT},
        {KEY_RIGHT, PRESS_RIGHT},
        {KEY_PPAGE, PRESS_PAGE_UP},
        {KEY_NPAGE, PRESS_PAGE_DOWN},
        {KEY_HOME, PRESS_HOME},
        {KEY_END, PRESS_END},
        {KEY_ENTER, '\n'},
        {KEY_BTAB, PRESS_BACK_TAB},
        {KEY_BACKSPACE, PRESS_BACKSPACE},
        {KEY_F(1), '?'},
    };

    if (!is_function_key)
        return key == '\b' || key == 0x7f ? PRESS_BACKSPACE : key == '\r' ? '\n' : key;
    for (size_t i = 0; i < G_N_ELEMENTS(KEYS); i++)
        if (KEYS[i].theirs == key)
            return KEYS[i].ours;
    return 0;
}

static void show_status(const struct screen *screen)
{
    browser_set_status(screen->browser, screen->has_ended   ? "ended"
                                        : screen->is_paused ? "paused"
                                                            : screen->status);
}

static void press(struct screen *screen, gunichar key)
{
    const enum browser_request request = browser_press(screen->browser, key);

    screen->has_quit = request == BROWSER_QUIT;
    screen->is_paused ^= request == BROWSER_PAUSE;
    if (request == BROWSER_SNAPSHOT && !screen->has_ended)
        monitor_take_snapshot(screen->monitor);
    if (request == BROWSER_SNAPSHOT)
        browser_say(screen->browser,
                    screen->has_ended ? "The recording has ended" : "Writing a snapshot…");
}

/* All keys that are waiting are handled before the next drawing, so that a held key cannot get
 * ahead of a slow connection. */
static void read_keys(struct screen *screen)
{
    wint_t key;

    for (int kind; !screen->has_quit && (kind = get_wch(&key)) != ERR;) {
        const gunichar pressed = translate(key, kind == KEY_CODE_YES);
        if (pressed == ('L' & 0x1f))
            clearok(curscr, TRUE);
        else if (pressed)
            press(screen, pressed);
    }
}

static void read_monitor(struct screen *screen)
{
    for (struct monitor_event event; (event = monitor_step(screen->monitor)).kind;) {
        if (event.kind == MONITOR_PROFILE && screen->is_paused) {
            profile_free(event.profile);
        } else if (event.kind == MONITOR_PROFILE) {
            browser_show(screen->browser, event.profile, event.text);
            screen->status = event.status;
        } else if (event.kind == MONITOR_SILENCE) {
            screen->status = event.status;
        } else if (event.kind == MONITOR_FAILED) {
            screen->failure = g_strdup(event.text);
        } else {
            screen->has_ended |= event.kind == MONITOR_ENDED;
            browser_say(screen->browser, event.text);
        }
    }
}

/* Returns false if the terminal has gone. */
static bool await_input(const struct screen *screen)
{
    const int ms = screen->monitor ? monitor_timeout(screen->monitor) : -1;
    struct pollfd sources[] = {
        {screen->input_fd, POLLIN},
        {screen->monitor ? monitor_descriptor(screen->monitor) : -1, POLLIN}};

    ppoll(sources, G_N_ELEMENTS(sources),
          ms < 0 ? NULL : &(struct timespec){ms / 1000, ms % 1000 * 1000000L},
          &screen->waiting_mask);
    return !(sources[0].revents & (POLLHUP | POLLERR | POLLNVAL));
}

static void interact(struct screen *screen)
{
    cbreak();
    noecho();
    keypad(stdscr, TRUE);
    nodelay(stdscr, TRUE);
    set_escdelay(ESCAPE_DELAY_MS);
    screen->has_colour = start_colour();
    screen->has_unicode = g_str_equal(nl_langinfo(CODESET), "UTF-8");
    do {
        show_status(screen);
        draw(screen);
        if (!await_input(screen))
            return;
        read_keys(screen);
        if (screen->monitor)
            read_monitor(screen);
    } while (!ending_signal && !screen->has_quit && !screen->failure);
}

int screen_run(struct browser *browser, struct monitor *monitor)
{
    /* The trace may have come on standard input. */
    FILE *input = isatty(STDIN_FILENO) ? stdin : fopen("/dev/tty", "re");
    struct screen screen = {browser, monitor};

    if (!input)
        return cli_fail("cannot read keys: there is no terminal for input");
    screen.input_fd = fileno(input);
    setlocale(LC_CTYPE, "");
    /* With these, ncurses would not follow the window's size. */
    g_unsetenv("COLUMNS");
    g_unsetenv("LINES");
    take_signals(&screen.waiting_mask);
    SCREEN *terminal = newterm(NULL, stdout, input);
    if (terminal) {
        interact(&screen);
        endwin();
        delscreen(terminal);
    } else {
        screen.failure = g_strdup_printf("the terminal '%s' is not known here; try TERM=xterm",
                                         g_getenv("TERM") ? g_getenv("TERM") : "");
    }
    sigprocmask(SIG_SETMASK, &screen.waiting_mask, NULL);
    if (input != stdin)
        fclose(input);
    const int status = screen.failure ? cli_fail("%s", screen.failure) : CLI_SUCCESS;
    g_free(screen.failure);
    return status;
}
