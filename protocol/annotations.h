/* The events that a program writes through fxtprof.h, and the calls that TRIGGER times. */
#ifndef PROTOCOL_ANNOTATIONS_H
#define PROTOCOL_ANNOTATIONS_H

#include <stdint.h>

#include "protocol/categories.h"
#include "protocol/events.h"
#include "protocol/fifo.h"

/* The value of an annotation's event:
 *
 *     parts : 11    kind : 4    hash : 16    label : 17
 *
 * The label is the manager's number for a category and a name. A name that is not a literal goes in
 * the body instead. The hash covers the category and the name in either case, and pairs an end with
 * its beginning. The hash and the label together are the key. `parts` counts the
 * EVENT_ANNOTATION_PART events that came before, with the start of a long body. */
enum {
    LABEL_BITS = 17,
    MAX_LABELS = 1 << LABEL_BITS,
    KEY_BITS = LABEL_BITS + 16,
    ANNOTATION_KIND_BITS = 4,
    PARTS_SHIFT = KEY_BITS + ANNOTATION_KIND_BITS,
    PART_BYTES = 48 * SLOT_PAYLOAD_BYTES,

    MAX_NAME_BYTES = 255,
    MAX_MESSAGE_BYTES = 1023,
    MAX_ARGUMENTS = 15,
    MAX_ARGUMENT_BYTES = 30000, /* of all the strings and blobs, so that they fit one record */
    MAX_BLOB_BYTES = 1 << 20,
};

#define KEY_MASK ((UINT64_C(1) << KEY_BITS) - 1)

static inline uint32_t key_label(uint64_t key)
{
    return key % MAX_LABELS;
}

static inline uint16_t key_hash(uint64_t key)
{
    return (uint16_t)(key >> LABEL_BITS);
}

/* The numbers are those of fxtprof.h, which lacks only ANNOTATION_LOG. */
enum annotation_kind {
    ANNOTATION_INSTANT,
    ANNOTATION_COUNTER,
    ANNOTATION_BEGIN,
    ANNOTATION_END,
    ANNOTATION_ASYNC_BEGIN,
    ANNOTATION_ASYNC_INSTANT,
    ANNOTATION_ASYNC_END,
    ANNOTATION_FLOW_BEGIN,
    ANNOTATION_FLOW_STEP,
    ANNOTATION_FLOW_END,
    ANNOTATION_BLOB,
    ANNOTATION_OBJECT,
    ANNOTATION_LOG,
};

/* A body is a sequence of unaligned items. Each is a byte for its type, a byte for the length of
 * its name, the name and a 64-bit value. For text or a blob, the value is the size of the bytes
 * that follow. The types are FXT's argument types, plus ITEM_ID and ITEM_EVENT_NAME. */
enum { ITEM_STRING = 6, ITEM_BLOB = 10, ITEM_ID = 0x80, ITEM_EVENT_NAME };

static inline bool item_has_bytes(uint64_t type)
{
    return type == ITEM_STRING || type == ITEM_BLOB || type == ITEM_EVENT_NAME;
}

enum { MAX_TRIGGERS = 63, MAX_TIMED_CALLS = 16, MAX_OPEN_DURATIONS = 24 };

struct timed_call_start {
    uint64_t ticks, function;
    uint32_t depth;   /* the number of calls around it */
    uint32_t trigger; /* triggers are numbered from 1 */
};

struct duration_start {
    uint64_t key; /* 0 while the entry is being filled */
    uint64_t ticks;
    uint32_t depth;
    uint8_t trigger;
    uint8_t body_size; /* 0 if the body did not fit */
    char body[106];
};

/* The timed calls and the durations that a thread has open, outermost first. It is written after
 * each context, without its unused durations. */
struct open_spans {
    uint32_t call_count;
    uint32_t duration_count; /* those past the last entry are only counted */
    uint32_t is_partial;     /* durations may be open that are not listed */
    uint32_t has_durations;  /* the thread has begun a duration at some time */
    struct timed_call_start calls[MAX_TIMED_CALLS];
    struct duration_start durations[MAX_OPEN_DURATIONS];
};

_Static_assert(sizeof(struct open_spans) <= MAX_PAYLOAD_BYTES, "it is the payload of one event");

struct label_request {
    char category[MAX_CATEGORY_BYTES + 1];
    char name[MAX_NAME_BYTES + 1];
};

struct label_answer {
    uint32_t label;   /* never 0 */
    uint32_t trigger; /* for a duration of that name; 0 if there is none */
    uint32_t is_on;
};

/* The numbers are those of fxtprof.h. The provider freezes the rings before the last two. */
enum control_command { CONTROL_START, CONTROL_STOP, CONTROL_SNAPSHOT, CONTROL_ALERT };

struct control_request {
    uint64_t command;
    struct fifo_packet alert;
};

/* A call or a duration that may have been too slow. The manager makes the exact comparison. */
struct slow_span {
    uint64_t ticks; /* how long it took */
    uint64_t function;
    uint32_t label; /* of the duration, if `function` is 0 */
    uint32_t trigger;
};

struct slow_span_answer {
    uint64_t min_ticks;   /* the trigger's limit, or a little less */
    uint64_t quiet_until; /* the manager takes no snapshot before these ticks */
};

#endif
