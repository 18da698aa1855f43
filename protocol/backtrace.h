/* How an event carries a stack: as an array of uint64_t at the end of its payload. They are return
 * addresses, innermost first, and the last one has the flags below. */
#ifndef PROTOCOL_BACKTRACE_H
#define PROTOCOL_BACKTRACE_H

#include <stdint.h>

enum { MAX_BACKTRACE = 128 };

/* The thread's open calls, which the manager knows, are the rest of the stack. */
#define BACKTRACE_JOINS_CALLS (UINT64_C(1) << 63)
/* The stack had more than MAX_BACKTRACE frames. */
#define BACKTRACE_CUT (UINT64_C(1) << 62)

struct allocation_payload {
    uint64_t size;
    uint64_t backtrace[MAX_BACKTRACE];
};

#endif
