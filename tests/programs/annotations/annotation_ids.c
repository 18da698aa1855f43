/* Two processes, and two categories, that use one id at the same time. Pipes fix the order. */
#include <fxtprof.h>
#include <sys/wait.h>

#include "../expect.h"

static int to_child[2], to_parent[2];

static void take_turns(int out, int in)
{
    char byte = 0;

    EXPECT(write(out, &byte, 1) == 1 && (in < 0 || read(in, &byte, 1) == 1));
}

static void in_child(void)
{
    EXPECT(read(to_child[0], &(char){0}, 1) == 1);
    FXTPROF_ASYNC_BEGIN("app", "request", 1, FXTPROF_STRING("by", "child"));
    FXTPROF_FLOW_BEGIN("app", "child from", 1);
    take_turns(to_parent[1], to_child[0]);
    FXTPROF_FLOW_END("app", "child to", 1);
    FXTPROF_ASYNC_END("app", "request", 1, FXTPROF_STRING("ended_by", "child"));
}

static void in_parent(void)
{
    FXTPROF_ASYNC_BEGIN("app", "request", 1, FXTPROF_STRING("by", "parent"));
    FXTPROF_FLOW_BEGIN("app", "parent from", 1);
    take_turns(to_child[1], to_parent[0]);
    FXTPROF_FLOW_END("app", "parent to", 1);
    FXTPROF_ASYNC_END("app", "request", 1, FXTPROF_STRING("ended_by", "parent"));
    take_turns(to_child[1], -1);
}

int main(void)
{
    EXPECT(pipe(to_child) == 0 && pipe(to_parent) == 0);
    if (fork() == 0) {
        in_child();
        return 0;
    }
    in_parent();
    EXPECT(wait(NULL) > 0);

    FXTPROF_ASYNC_BEGIN("db", "read", 7);
    FXTPROF_FLOW_BEGIN("db", "db from", 7);
    FXTPROF_ASYNC_BEGIN("other", "send", 7);
    FXTPROF_FLOW_BEGIN("other", "other from", 7);
    FXTPROF_ASYNC_BEGIN("db", "seek", 7);
    FXTPROF_ASYNC_END("db", "seek", 7);
    FXTPROF_FLOW_END("db", "db to", 7);
    FXTPROF_ASYNC_END("db", "read", 7);
    FXTPROF_FLOW_END("other", "other to", 7);
    FXTPROF_ASYNC_END("other", "send", 7);
    FXTPROF_ASYNC_BEGIN("db", "write", 7);
    return 0;
}
