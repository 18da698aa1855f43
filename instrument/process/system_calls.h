/* System calls that bear on tracing and that programs make through syscall() or prctl(). */
#ifndef INSTRUMENT_PROCESS_SYSTEM_CALLS_H
#define INSTRUMENT_PROCESS_SYSTEM_CALLS_H

/* Ends tracing if the prctl call that is about to be made installs a seccomp filter. */
void before_prctl(int option, unsigned long second, unsigned long third);

#endif
