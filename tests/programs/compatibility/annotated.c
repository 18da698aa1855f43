/* Uses every public macro and function of release 0.1's fxtprof.h, in C or C++. It prints what the
 * functions return. */
#include <fxtprof.h>
#include <stdio.h>

static int object;

static void arguments(const char *name)
{
    FXTPROF_INSTANT("old", "typed", FXTPROF_NULL("null"), FXTPROF_BOOL("bool", 1),
                    FXTPROF_INT32("int32", -32), FXTPROF_UINT32("uint32", 4000000000U),
                    FXTPROF_INT64("int64", -6400000000), FXTPROF_UINT64("uint64", 6400000000),
                    FXTPROF_DOUBLE("double", 2.5), FXTPROF_POINTER("pointer", NULL),
                    FXTPROF_STRING("string", "text"), FXTPROF_STRING_N("part", "abcdef", 3),
                    FXTPROF_BLOB("blob", "\1\2", 2), FXTPROF_KOID("koid", 77),
                    FXTPROF_ARG("any", 5));
    FXTPROF_INSTANT("old", name);
}

static void events(void)
{
    FXTPROF_DURATION("old", "scope");
    FXTPROF_DURATION_BEGIN("old", "pair", FXTPROF_INT32("before", 1));
    FXTPROF_FLOW_BEGIN("old", "flow", 3);
    FXTPROF_FLOW_STEP("old", "flow", 3);
    FXTPROF_FLOW_END("old", "flow", 3);
    FXTPROF_DURATION_END("old", "pair", FXTPROF_INT32("after", 2));
    FXTPROF_COUNTER("old", "counter", 4, FXTPROF_INT32("value", 6));
    FXTPROF_ASYNC_BEGIN("old", "job", 5);
    FXTPROF_ASYNC_INSTANT("old", "halfway", 5);
    FXTPROF_ASYNC_END("old", "job", 5);
    FXTPROF_LOG("old %d", 42);
    FXTPROF_ATTACH_BLOB("old", "old_blob", "abc", 3);
    FXTPROF_NAME_OBJECT("old", "old_object", &object);
}

int main(int argc, char **argv)
{
    arguments(argv[argc - 1]);
    events();
    printf("%d %d", FXTPROF_CATEGORY_ENABLED("old"), FXTPROF_CATEGORY_ENABLED("off"));
    printf(" %d", fxtprof_alert("alarm"));
    printf(" %d", fxtprof_snapshot());
    printf(" %d", fxtprof_stop());
    FXTPROF_INSTANT("old", "while stopped");
    printf(" %d\n", fxtprof_start());
    FXTPROF_INSTANT("old", "started again");
    return 0;
}
