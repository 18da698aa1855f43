/* The way to the user when the program cannot print the exit message: it has crashed, or closed its
 * standard error. The manager may hold none of the program's descriptors, so it remembers the name
 * of the terminal or file and opens that again. For a pipe it keeps an O_PATH handle, which is
 * neither a reader nor a writer, and so delays nobody's end of file. */
#ifndef MANAGER_OUTPUT_FIRST_STDERR_H
#define MANAGER_OUTPUT_FIRST_STDERR_H

#include <sys/types.h>

struct first_stderr;

struct first_stderr *first_stderr_new(pid_t pid);
void first_stderr_free(struct first_stderr *first);

/* The program is closing it, probably to exit. Keeps a pipe's reader listening for a moment. */
void first_stderr_hold(struct first_stderr *first);

void first_stderr_print(struct first_stderr *first, const char *text);

#endif
