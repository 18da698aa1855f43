/* `fxtprof browse`. It and `top` run in two programs: fxtprof checks the arguments, and then starts
 * fxtprof-screen with the same ones. Only that program loads ncurses. */
#ifndef CLI_BROWSE_BROWSE_H
#define CLI_BROWSE_BROWSE_H

#include "cli/browse/browser.h"
#include "cli/browse/monitor.h"

/* Lets the user work with the browser until they quit, and returns the exit status. `monitor` is
 * NULL for a trace. */
typedef int screen_function(struct browser *browser, struct monitor *monitor);

/* `screen` is NULL in fxtprof. */
int browse_run(int argc, char **argv, screen_function *screen);

/* Replaces this process with fxtprof-screen. `arguments` start with the subcommand's name. If it
 * cannot, it says why and what to do `instead`, and returns CLI_FAILURE. */
int become_screen_program(char **arguments, const char *instead);

#endif
