/* Annotations in awkward places. usage: annotation_hazards CASE... */
#include <dlfcn.h>
#include <fxtprof.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

static jmp_buf landing;
static volatile sig_atomic_t signals;

static void leaf(void)
{
    __asm__ volatile("");
}

static void open_phase(void)
{
    FXTPROF_DURATION_BEGIN("app", "phase");
}

static void close_phase(void)
{
    FXTPROF_DURATION_END("app", "phase");
}

static void straddle(void)
{
    open_phase();
    leaf();
    close_phase();
    FXTPROF_DURATION_END("app", "never begun");
    FXTPROF_DURATION_BEGIN("app", "early");
    FXTPROF_DURATION_BEGIN("app", "late");
    FXTPROF_DURATION_END("app", "early");
    FXTPROF_DURATION_END("app", "late");
}

static void leap(void)
{
    FXTPROF_DURATION("app", "inner");
    longjmp(landing, 1);
}

static void jump(void)
{
    FXTPROF_DURATION("app", "survivor");
    if (setjmp(landing) == 0) {
        FXTPROF_DURATION_BEGIN("app", "skipped");
        leap();
        FXTPROF_DURATION_END("app", "skipped");
    }
    leaf();
}

static void stop(void)
{
    FXTPROF_DURATION("app", "across");
    FXTPROF_DURATION_BEGIN("app", "ends stopped");
    if (!fxtprof_stop() || FXTPROF_CATEGORY_ENABLED("app"))
        exit(3);
    FXTPROF_DURATION_END("app", "ends stopped");
    FXTPROF_INSTANT("app", "unseen");
    if (!fxtprof_start() || !FXTPROF_CATEGORY_ENABLED("app"))
        exit(3);
    leaf();
}

static void die(void)
{
    FXTPROF_ASYNC_BEGIN("app", "pending", 1);
    FXTPROF_DURATION("app", "doomed");
    raise(SIGKILL);
}

static void descend(int levels)
{
    FXTPROF_DURATION("app", "level");
    if (levels > 1)
        descend(levels - 1);
}

static void deep(void)
{
    descend(300);
}

static void forks(void)
{
    FXTPROF_DURATION("app", "forking");
    {
        FXTPROF_DURATION("app", "send");
        FXTPROF_FLOW_BEGIN("app", "message", 5);
    }
    if (fork() == 0) {
        FXTPROF_DURATION("app", "receive");
        FXTPROF_FLOW_END("app", "message", 5);
        _exit(0);
    }
    wait(NULL);
}

/* The two libraries have different names at what is likely the same address. */
static void plugins(void)
{
    for (int i = 0; i < 2; i++) {
        void *library = dlopen(i ? "./two.so" : "./one.so", RTLD_NOW);
        void (*run)(void) = library ? (void (*)(void))dlsym(library, "run_plugin") : NULL;
        if (!run)
            exit(3);
        run();
        dlclose(library);
    }
}

static void wrap(void)
{
    FXTPROF_DURATION("app", "long ago", FXTPROF_INT32("id", 12));
    for (int i = 0; i < 20000; i++) {
        FXTPROF_DURATION("app", "turn");
    }
}

static void on_alarm(int number)
{
    FXTPROF_DURATION("app", "handler", FXTPROF_INT32("signal", number));
    signals++;
}

static void interrupted(void)
{
    static char text[2000];
    long turns = 0;

    memset(text, 'y', sizeof text - 1);
    signal(SIGALRM, on_alarm);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
    for (; signals < 200 && turns < 20000; turns++) {
        FXTPROF_DURATION("app", "bare");
        FXTPROF_DURATION("app", "wordy", FXTPROF_STRING("text", text));
    }
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    printf("%ld %d\n", turns, signals);
}

enum { FLOOD = 20000 };

static void *drain(void *unused)
{
    for (int i = 0; i < FLOOD; i++) {
        FXTPROF_DURATION("app", "take", FXTPROF_INT32("n", i));
        FXTPROF_FLOW_END("app", "item", i);
        FXTPROF_ASYNC_END("app", "queued", i);
    }
    return unused;
}

static void flood(void)
{
    pthread_t thread;

    for (int i = 0; i < FLOOD; i++) {
        FXTPROF_DURATION("app", "give", FXTPROF_INT32("n", i));
        FXTPROF_FLOW_BEGIN("app", "item", i);
        FXTPROF_ASYNC_BEGIN("app", "queued", i);
        FXTPROF_INSTANT("app", "tick");
        FXTPROF_COUNTER("app", "wave", 0,
                        FXTPROF_INT32("height", i == 777     ? -1000
                                                : i == 15000 ? 1000
                                                             : i % 7),
                        FXTPROF_DOUBLE("real", i == 9000 ? -2.5 : i % 3 - 0.5));
        if (i == FLOOD / 2)
            FXTPROF_INSTANT("app", "rare");
    }
    if (pthread_create(&thread, NULL, drain, NULL) == 0)
        pthread_join(thread, NULL);
}

static void ask(void)
{
    leaf();
    const int snapshot = fxtprof_snapshot();
    printf("%d %d\n", snapshot, fxtprof_alert("overload"));
}

int main(int argc, char **argv)
{
#define CASE(name)                                                                                 \
    {                                                                                              \
#name, name                                                                                \
    }
    static const struct {
        const char *name;
        void (*run)(void);
    } CASES[] = {CASE(straddle),    CASE(jump),  CASE(stop),    CASE(die),
                 CASE(deep),        CASE(forks), CASE(plugins), CASE(wrap),
                 CASE(interrupted), CASE(flood), CASE(ask)};

    for (int i = 1; i < argc; i++)
        for (size_t k = 0; k < sizeof CASES / sizeof *CASES; k++)
            if (strcmp(argv[i], CASES[k].name) == 0)
                CASES[k].run();
    return 0;
}
