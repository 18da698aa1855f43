/* `fxtprof top`. See cli/browse/browse.h for the two programs that it runs in. */
#ifndef CLI_TOP_H
#define CLI_TOP_H

#include "cli/browse/browse.h"

/* `screen` is NULL in fxtprof. */
int top_run(int argc, char **argv, screen_function *screen);

#endif
