/* Lines for the user. They go only to the standard error that the program started with: by now it
 * may have closed that, and given the number to a file of its own. Safe in a signal handler. */
#ifndef LIBPROFILE_SYS_MESSAGES_H
#define LIBPROFILE_SYS_MESSAGES_H

#include <stdbool.h>

/* Notes which file standard error is. */
void messages_start(void);

/* Whether standard error is still that file. */
bool messages_can_print(void);

/* Prints the text as it is. */
void message_print(const char *text);

/* Prints "fxtprof: WHAT (DETAIL); the program runs untraced". `detail` may be NULL. */
void message_untraced(const char *what, const char *detail);

#endif
