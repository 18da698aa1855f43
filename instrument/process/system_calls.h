/* System calls that bear on tracing and that programs make through syscall() or prctl(). */
#ifndef INSTRUMENT_PROCESS_SYSTEM_CALLS_H
#define INSTRUMENT_PROCESS_SYSTEM_CALLS_H

/* For the hook on prctl, before the call. */
void before_prctl(int option, unsigned long second, unsigned long third);

#endif
