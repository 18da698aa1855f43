#ifndef TESTS_PROGRAMS_EXPECT_EXIT_H
#define TESTS_PROGRAMS_EXPECT_EXIT_H

#include <sys/wait.h>

#include "expect.h"

static inline UNTRACED void expect_exit(pid_t child, int code)
{
    int status;

    EXPECT(child > 0 && waitpid(child, &status, 0) == child);
    EXPECT(WIFEXITED(status) && WEXITSTATUS(status) == code);
}

#endif
