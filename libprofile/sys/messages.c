#include "libprofile/sys/messages.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "libprofile/sys/side_stack.h"
#include "libprofile/sys/signals.h"
#include "protocol/kernel.h"
#include "protocol/line.h"

static struct {
    bool open;
    dev_t device;
    ino_t inode;
} first_stderr;

void messages_start(void)
{
    struct stat status = {0};

    first_stderr.open = KERNEL(fstat, STDERR_FILENO, &status) == 0;
    first_stderr.device = status.st_dev;
    first_stderr.inode = status.st_ino;
}

bool messages_can_print(void)
{
    struct stat status = {0};

    return first_stderr.open && KERNEL(fstat, STDERR_FILENO, &status) == 0 &&
           status.st_dev == first_stderr.device && status.st_ino == first_stderr.inode;
}

static void discard_pending(int signal_number)
{
    const uint64_t set = UINT64_C(1) << (signal_number - 1);
    const struct timespec at_once = {0};

    KERNEL(rt_sigtimedwait, &set, NULL, &at_once, sizeof set);
}

void message_print(const char *text)
{
    if (!*text || !messages_can_print())
        return;
    /* Our write must not be what kills the program. */
    uint64_t mask = signals_block();
    long result = KERNEL(write, STDERR_FILENO, text, strlen(text));
    if (result == -EPIPE || result == -EFBIG)
        discard_pending(result == -EPIPE ? SIGPIPE : SIGXFSZ);
    signals_restore(mask);
}

static void print_untraced(void *argument)
{
    const char *const *parts = argument, *what = parts[0], *detail = parts[1];
    char text[400];
    struct line line = line_in(text, sizeof text - 32);

    line_add(&line, "fxtprof: ");
    line_add(&line, what);
    if (detail) {
        line_add(&line, " (");
        line_add(&line, detail);
        line_add(&line, ")");
    }
    line.size = sizeof text;
    line_add(&line, "; the program runs untraced\n");
    message_print(text);
}

void message_untraced(const char *what, const char *detail)
{
    side_stack_run(print_untraced, (const char *[]){what, detail});
}
