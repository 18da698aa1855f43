#include "cli/term/progress.h"

#include "cli/term/terminal.h"

enum { FIRST_DELAY_US = 500 * 1000, INTERVAL_US = 100 * 1000 };

static gint64 next_update;
static bool showing;

void cli_progress(const char *activity, double share)
{
    gint64 now = g_get_monotonic_time();
    if (next_update == 0)
        next_update = now + FIRST_DELAY_US;
    if (now < next_update)
        return;
    next_update = now + INTERVAL_US;
    if (!cli_is_terminal(stderr))
        return;
    if (share >= 0)
        fprintf(stderr, "\rfxtprof: %s, %.0f%%\033[K", activity, 100 * share);
    else
        fprintf(stderr, "\rfxtprof: %s %c\033[K", activity, "|/-\\"[now / INTERVAL_US % 4]);
    showing = true;
}

void cli_progress_clear(void)
{
    if (showing)
        fputs("\r\033[K", stderr);
    showing = false;
}
