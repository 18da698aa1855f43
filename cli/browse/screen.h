/* Shows a browser on the terminal, with ncurses. Only fxtprof-screen has this file. */
#ifndef CLI_BROWSE_SCREEN_H
#define CLI_BROWSE_SCREEN_H

#include "cli/browse/browse.h"

screen_function screen_run;

/* If a signal has ended screen_run, this ends the process by it. Call it after cleaning up. */
void screen_pass_on_signal(void);

#endif
