/* The private events that providers write and the manager turns into a trace.
 *
 * A buffer is an array of 16-byte slots. An event is one slot, its head, followed by its payload,
 * if any, at 14 bytes a slot. Every slot names its kind and the generation in which it was written,
 * so nobody clears a buffer, and the manager can tell a written slot from a stale one, a hole or a
 * wild store. An event is committed by its head's word, which is written last. */
#ifndef PROTOCOL_EVENTS_H
#define PROTOCOL_EVENTS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

struct slot {
    _Atomic uint64_t data; /* a head's ticks, 0 meaning "as the event before"; else payload */
    _Atomic uint64_t word; /* kind:8, generation:8, value:48 */
};

enum {
    SLOT_KIND_SHIFT = 56,
    SLOT_GENERATION_SHIFT = 48,
    SLOT_PAYLOAD_BYTES = 14,
    MAX_PAYLOAD_SLOTS = 256,
    MAX_PAYLOAD_BYTES = MAX_PAYLOAD_SLOTS * SLOT_PAYLOAD_BYTES,
};

#define SLOT_VALUE_MASK ((UINT64_C(1) << SLOT_GENERATION_SHIFT) - 1)

/* Each comment gives the event's value and, after a semicolon, its payload. */
enum event_kind {
    EVENT_NONE,
    EVENT_ENTER,      /* the function */
    EVENT_EXIT,       /* the function */
    EVENT_SUBBUFFER,  /* the sub-buffer's capacity in slots. First in a sub-buffer; `data` is the
                         wrap count. */
    EVENT_CONTEXT,    /* the depth of the shadow stack; struct context_payload */
    EVENT_JUMP,       /* the depth that the shadow stack fell to; the function there, if known */
    EVENT_SUSPEND,    /* a token for the stack that the thread leaves; 0 if it will not be back */
    EVENT_RESUME,     /* the token of the stack that it goes on with; 0 if there is none */
    EVENT_DISCARD,    /* the token of a stack that will never be resumed */
    EVENT_STALL,      /* the ticks just spent waiting for the manager */
    EVENT_PROBE_COST, /* a number of empty calls; struct probe_cost_payload */

    EVENT_THREAD_CREATE, /* an id for the new thread; the ticks at which the call began */
    EVENT_THREAD_START,  /* that id; the address of the thread's start function */
    EVENT_THREAD_END,    /* the pthread_t; the thread's last name */

    EVENT_ALLOCATE,    /* the block; struct allocation_payload */
    EVENT_FREE,        /* the block */
    EVENT_MOVE,        /* the block, which realloc is about to free */
    EVENT_MOVE_FAILED, /* the block, which it did not free after all */

    /* See waits/blocking.h. */
    EVENT_WAIT,    /* the object; struct object_payload and a backtrace */
    EVENT_IO,      /* nothing; struct io_payload and a backtrace */
    EVENT_TARGET,  /* the descriptor; struct target_payload */
    EVENT_UNBLOCK, /* the level and the result */
    EVENT_RELEASE, /* the object; struct object_payload and a backtrace */
    EVENT_TAKE,    /* an object that the thread got at once, though others wait for it */
    EVENT_SYSLOG,  /* the priority; the text */

    EVENT_PROCESS_CREATE, /* the provider that was granted for the child; struct child_payload */
    EVENT_PROCESS_START,  /* nothing */

    EVENT_ANNOTATION,      /* see annotations.h; the rest of its body */
    EVENT_ANNOTATION_PART, /* its number, from 0; PART_BYTES of the body */
    EVENT_DURATION_BEGIN,  /* the key. These two are annotations without a body. */
    EVENT_DURATION_END,    /* the key */
    EVENT_DURATIONS_CUT,   /* how many a jump ends; the depth of calls that it goes to */
    EVENT_OPEN_SPANS,      /* nothing; struct open_spans */
    EVENT_SLOW_SPAN,       /* nothing; struct slow_span */

    EVENT_SAMPLE, /* how many periods it stands for; struct timer_sample */

    /* A thread writes EVENT_UNMAP before it gives addresses up, and EVENT_MAP after it has got
     * them, so the order is right even if another thread gets them at once. mremap writes both. */
    EVENT_MAP,          /* the start; struct range_payload */
    EVENT_PROTECT,      /* likewise */
    EVENT_UNMAP,        /* the start; the size, a uint64_t */
    EVENT_UNMAP_FAILED, /* the start, which is still mapped after all */

    /* See values/capture.h. They have no time of their own. */
    EVENT_ARGUMENTS, /* the layout; what was captured */
    EVENT_RESULT,    /* likewise */

    EVENT_KINDS,

    /* Payload slots. The last one adds the number of its bytes to EVENT_PAYLOAD_END. */
    EVENT_PAYLOAD_END = 0x70,
    EVENT_PAYLOAD = 0x7f,
    /* Set in the kind of a head that has a payload. */
    EVENT_HAS_PAYLOAD = 0x80,
};

enum { THREAD_NAME_BYTES = 16, MAX_CONTEXT_FRAMES = 256 };

/* Which thread is writing, and which calls it has open. It is each thread's first event. It is
 * repeated wherever the manager may have missed earlier events: after a stop, a drop or a wrap of a
 * circular buffer. */
struct context_payload {
    uint32_t tid;
    uint32_t thread_serial; /* differs between two threads that had the same id */
    char name[THREAD_NAME_BYTES];
    uint32_t on_fiber;     /* the calls are a fiber's, not the thread's own */
    uint32_t follows_drop; /* events have been dropped since the last context */
    uint32_t interval;     /* from the configuration */
    uint32_t resumes; /* its first context in the interval, so these calls were open throughout */
    uint64_t functions[MAX_CONTEXT_FRAMES]; /* outermost first; only as many as there are */
};

/* The time that the empty calls took: between their entry and exit stamps, and in total. */
struct probe_cost_payload {
    uint32_t inside_ticks, total_ticks;
};

/* A token identifies the suspension of a fiber, by its buffer and its number within that buffer. */
static inline uint64_t stack_token(uint32_t buffer_id, uint32_t suspension)
{
    return (uint64_t)buffer_id << 32 | suspension;
}

/* The call that made a child process. */
enum child_kind {
    CHILD_BY_FORK,
    CHILD_BY_VFORK,
    CHILD_BY_CLONE,
    CHILD_BY_FORKPTY,
    CHILD_BY_DAEMON,
    CHILD_BY_POSIX_SPAWN,
    CHILD_BY_SYSTEM,
    CHILD_BY_POPEN,
    CHILD_BY_PIDFD_SPAWN,
    CHILD_KINDS,
};

struct child_payload {
    uint64_t began; /* ticks */
    uint64_t kind;
};

static inline uint64_t slot_word(unsigned kind, uint64_t value)
{
    return (uint64_t)kind << SLOT_KIND_SHIFT | (value & SLOT_VALUE_MASK);
}

static inline unsigned slot_kind(uint64_t word)
{
    return (unsigned)(word >> SLOT_KIND_SHIFT);
}

static inline uint8_t slot_generation(uint64_t word)
{
    return (uint8_t)(word >> SLOT_GENERATION_SHIFT);
}

static inline bool slot_is_payload(uint64_t word)
{
    return slot_kind(word) >= EVENT_PAYLOAD_END && slot_kind(word) <= EVENT_PAYLOAD;
}

#endif
