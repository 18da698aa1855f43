/* Prints the exit message when the program cannot, because it has crashed or closed its standard
 * error. The manager must not hold the program's descriptors open, so it remembers the name of the
 * terminal or file and opens that again. For a pipe it keeps an O_PATH descriptor, which is neither
 * a reader nor a writer, and so does not delay the end of file. For the main thread. */
#ifndef MANAGER_OUTPUT_FIRST_STDERR_H
#define MANAGER_OUTPUT_FIRST_STDERR_H

#include <sys/types.h>

struct first_stderr;

struct first_stderr *first_stderr_new(pid_t pid);
void first_stderr_free(struct first_stderr *first);

/* Call it when the program is closing its standard error, probably to exit. It keeps a pipe open
 * for a moment, so that the reader is still there for the message. */
void first_stderr_hold(struct first_stderr *first);

void first_stderr_print(struct first_stderr *first, const char *text);

#endif
