/* Every macro and type of argument of fxtprof.h. It is both C99 and C++11. */
#include <errno.h>
#include <fxtprof.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

static int evaluations;

static int evaluated(void)
{
    return ++evaluations;
}

static void typed(void)
{
    FXTPROF_DURATION("app", "typed", FXTPROF_NULL("null"), FXTPROF_BOOL("bool", 256),
                     FXTPROF_INT32("int32", -32), FXTPROF_UINT32("uint32", 4000000000U),
                     FXTPROF_INT64("int64", -6400000000), FXTPROF_UINT64("uint64", 6400000000U),
                     FXTPROF_DOUBLE("double", 2.5), FXTPROF_STRING("string", "a \"b\" \xc3\xa9"),
                     FXTPROF_STRING_N("part", "abcdef", 3), FXTPROF_POINTER("pointer", NULL),
                     FXTPROF_KOID("koid", 77), FXTPROF_BLOB("blob", "\1\2\3", 3),
                     FXTPROF_ARG("any_long", -5L), FXTPROF_ARG("any_text", "text"),
                     FXTPROF_ARG("any_real", 0.25));
    FXTPROF_INSTANT("app", "moment", FXTPROF_ARG("n", 1U));
}

/* Once this is inlined its name is constant, but not the same in each copy. */
static inline void named(const char *category, const char *name)
{
    FXTPROF_DURATION(category, name);
    FXTPROF_INSTANT("app", name);
}

static void dynamic(void)
{
    char name[32];

    named("app", "first");
    named("other", "second");
    for (int i = 0; i < 2; i++) {
        snprintf(name, sizeof name, "item %d", i);
        FXTPROF_DURATION_BEGIN("app", name, FXTPROF_INT32("before", i));
        FXTPROF_INSTANT("app", i ? "odd" : "even");
        FXTPROF_DURATION_END("app", i ? "item 1" : "item 0", FXTPROF_INT32("after", i));
    }
}

static void *consume(void *result)
{
    {
        FXTPROF_DURATION("app", "relay");
        FXTPROF_INSTANT("app", "child");
        FXTPROF_FLOW_STEP("app", "job", 7);
    }
    FXTPROF_DURATION("app", "consume");
    FXTPROF_FLOW_END("app", "job", 7);
    FXTPROF_ASYNC_INSTANT("app", "halfway", 9);
    FXTPROF_ASYNC_END("app", "download", 9, FXTPROF_INT32("status", 200));
    return result;
}

static void hand_over(void)
{
    pthread_t thread;

    FXTPROF_ASYNC_BEGIN("app", "download", 9, FXTPROF_STRING("path", "/index"));
    {
        FXTPROF_DURATION("app", "produce");
        FXTPROF_INSTANT("app", "child");
        FXTPROF_FLOW_BEGIN("app", "job", 7);
    }
    if (pthread_create(&thread, NULL, consume, NULL) == 0)
        pthread_join(thread, NULL);
}

static void large(void)
{
    static char text[100000];

    memset(text, 'x', sizeof text - 1);
    FXTPROF_ATTACH_BLOB("app", "dump", text, sizeof text - 1);
    FXTPROF_INSTANT("app", "long", FXTPROF_STRING("text", text));
}

int main(void)
{
    errno = EDOM;
    typed();
    dynamic();
    for (int i = 1; i <= 3; i++)
        FXTPROF_COUNTER("app", "queue", 4, FXTPROF_INT32("length", i),
                        FXTPROF_DOUBLE("load", i / 2.0));
    FXTPROF_LOG("answer %d", 42);
    FXTPROF_NAME_OBJECT("app", "total", &evaluations, FXTPROF_INT32("size", sizeof evaluations));
    large();
    FXTPROF_INSTANT("verbose", "detail", FXTPROF_INT32("n", evaluated()));
    const int kept_errno = errno == EDOM;
    hand_over();
    printf("verbose %d evaluated %d errno %d\n", FXTPROF_CATEGORY_ENABLED("verbose"), evaluations,
           kept_errno);
    return 0;
}
