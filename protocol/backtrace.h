/* How an event carries a stack: as an array of uint64_t at the end of its payload. They are return
 * addresses, innermost first, and the last one has the flags below. */
#ifndef PROTOCOL_BACKTRACE_H
#define PROTOCOL_BACKTRACE_H

#include <stdint.h>

#include "protocol/events.h"

enum { MAX_BACKTRACE = 128 };

/* The thread's open calls, which the manager knows, are the rest of the stack. */
#define BACKTRACE_JOINS_CALLS (UINT64_C(1) << 63)
/* The stack had more than MAX_BACKTRACE frames. */
#define BACKTRACE_CUT (UINT64_C(1) << 62)
/* The addresses go on past the one that has BACKTRACE_JOINS_CALLS. Those after it lie in the open
 * calls, and give their lines. */
#define BACKTRACE_PASSES_CALLS (UINT64_C(1) << 61)

/* A thread numbers the stacks that it sees again and again, from 1. The first address may have the
 * number above it. In later events, until the thread's next context, the number alone stands for
 * the backtrace, as a stack_number. */
typedef uint16_t stack_number;
enum { STACK_NUMBER_SHIFT = 48, STACK_NUMBERS = 1 << 11 };

struct allocation_payload {
    uint64_t size;
    uint64_t backtrace[MAX_BACKTRACE];
};

enum range_flags {
    RANGE_IS_FILE = 1 << 0,
    RANGE_NO_ACCESS = 1 << 1,
    /* By mremap. It is otherwise like the range at the start of the thread's last EVENT_UNMAP. */
    RANGE_WAS_MOVED = 1 << 2,
    /* An allocator in the executable is followed, and only the stack tells whether it mapped this.
     */
    RANGE_MAY_BE_ARENA = 1 << 3,
    RANGE_ALL_FLAGS = (1 << 4) - 1,
};

/* For EVENT_MAP and EVENT_PROTECT. */
struct range_payload {
    uint64_t size;  /* as the program gave it */
    uint64_t flags; /* enum range_flags */
    uint64_t backtrace[MAX_BACKTRACE];
};

/* EVENT_SAMPLE has frames of several kinds instead, and no flags. */
enum { MAX_UNWOUND_FRAMES = 256, MAX_JOINED_CALLS = 128 };

/* A frame is one of these, shifted as a slot's kind is, and an address if the kind has one. */
enum sampled_frame_kind {
    SAMPLED_CODE,      /* a return address, or the interrupted instruction's address plus 1 */
    SAMPLED_GENERATED, /* the same, in code that belongs to no module */
    SAMPLED_CALL,      /* the function of an open call */
    SAMPLED_GAP,       /* frames that are not known */
    SAMPLED_OWN,       /* the runtime's work */
    SAMPLED_VDSO,
    SAMPLED_NOTHING, /* the only frame, for CPU time that no signal has covered */
    SAMPLED_FRAME_KINDS,
};

struct timer_sample {
    uint32_t cpu;
    /* How long the process's perf map file was, if a frame is generated. Later lines may give its
     * address to other code. */
    uint32_t map_bytes;
    uint64_t frames[MAX_UNWOUND_FRAMES + 1 + MAX_JOINED_CALLS]; /* innermost first; at least one */
};

_Static_assert(sizeof(struct timer_sample) <= MAX_PAYLOAD_BYTES, "it must fit an event");

#endif
