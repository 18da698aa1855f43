#ifndef INSTRUMENT_PROCESS_IMAGES_H
#define INSTRUMENT_PROCESS_IMAGES_H

/* Does what syscall() does for SYS_execve or SYS_execveat, and has the new image traced. */
long exec_by_system_call(long number, const long *words);

#endif
