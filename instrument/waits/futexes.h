/* Futexes that the program uses through syscall(), as libstdc++, Rust and GLib do. */
#ifndef INSTRUMENT_WAITS_FUTEXES_H
#define INSTRUMENT_WAITS_FUTEXES_H

#include "libprofile/unwind/stack_walk.h"

/* Makes the call SYS_futex with these six arguments, and returns as syscall() does. */
long futex_by_system_call(const long *words, const struct caller *caller);

#endif
