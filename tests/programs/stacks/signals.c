/* An instrumented handler at 10 kHz, over calls that are mostly hooks. It leaves the counts that
 * depend on timing in the file "counts".
 *
 *     signals plain|altstack|flood|escape */
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <sys/time.h>

#include "../expect.h"

enum { SIGNALS = 300, FLOOD_CALLS = 3000, PERIOD_US = 100 };

static volatile long works, ticks, handled;
static volatile sig_atomic_t floods, escapes;
static sigjmp_buf way_out;

static OUT_OF_LINE void work(void)
{
    works++;
}

static OUT_OF_LINE void tick(void)
{
    ticks++;
}

static void handler(int number)
{
    (void)number;
    if (++handled >= SIGNALS)
        setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    for (int i = floods && handled % 8 == 0 ? FLOOD_CALLS : 1; i > 0; i--)
        tick();
    if (escapes)
        siglongjmp(way_out, 1);
}

static void busy(void)
{
    const struct timeval period = {0, PERIOD_US};

    if (!sigsetjmp(way_out, 1))
        setitimer(ITIMER_REAL, &(struct itimerval){period, period}, NULL);
    /* This call is not restarted after a signal and never blocks, so it fails only if something
     * makes it sleep. */
    while (handled < SIGNALS) {
        for (int i = 0; i < 1000; i++)
            KEEPING_ERRNO(work());
        EXPECT(write(STDOUT_FILENO, "", 0) == 0);
    }
    signal(SIGALRM, SIG_IGN);
}

static void after(void)
{
    FILE *file = fopen("counts", "w");

    EXPECT(file && fprintf(file, "%ld %ld %ld\n", works, handled, ticks) > 0 && fclose(file) == 0);
}

int main(int argc, char **argv)
{
    char stack[64 << 10];

    EXPECT(argc == 2);
    floods = strcmp(argv[1], "flood") == 0;
    escapes = strcmp(argv[1], "escape") == 0;
    if (strcmp(argv[1], "plain") != 0)
        EXPECT(sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL) == 0);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK}, NULL);
    busy();
    after();
    puts("done");
    return 0;
}
