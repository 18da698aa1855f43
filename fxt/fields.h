/* Every bit field of the format, declared once for the encoder and the decoder. */
#ifndef FXT_FIELDS_H
#define FXT_FIELDS_H

#include <stddef.h>
#include <stdint.h>

#include "base/units.h"

#define FXT_MAGIC_WORD UINT64_C(0x0016547846040010)

enum {
    FXT_WORD = 8,
    FXT_MAX_RECORD_WORDS = 4095,
    FXT_MAX_STRING_INDEX = 0x7fff,
    FXT_MAX_THREAD_INDEX = 0xff,
    FXT_INLINE_STRING = 0x8000, /* in a string reference: the other bits are the length */
    FXT_INLINE_THREAD = 0,
};

enum fxt_record_type {
    FXT_TYPE_METADATA = 0,
    FXT_TYPE_INITIALIZATION = 1,
    FXT_TYPE_STRING = 2,
    FXT_TYPE_THREAD = 3,
    FXT_TYPE_EVENT = 4,
    FXT_TYPE_BLOB = 5,
    FXT_TYPE_USERSPACE_OBJECT = 6,
    FXT_TYPE_KERNEL_OBJECT = 7,
    FXT_TYPE_SCHEDULING = 8,
    FXT_TYPE_LOG = 9,
    FXT_TYPE_PROFILER = 10,
    FXT_TYPE_LARGE = 15,
};

enum { FXT_METADATA_INFO = 1, FXT_METADATA_SECTION = 2, FXT_METADATA_EVENT = 3 };
enum { FXT_SCHEDULING_LEGACY = 0, FXT_SCHEDULING_SWITCH = 1, FXT_SCHEDULING_WAKEUP = 2 };
enum { FXT_PROFILER_MODULE = 0, FXT_PROFILER_MAPPING = 1, FXT_PROFILER_BACKTRACE = 2 };
enum { FXT_LARGE_TYPE_BLOB = 0 };
enum { FXT_LARGE_WITH_METADATA = 0, FXT_LARGE_WITHOUT_METADATA = 1 };

/* A field that takes the bits from `low` to `high`, inclusive. */
#define FXT_BITS(low, high) ((low) << 8 | ((high) - (low) + 1))

enum fxt_field {
    FXT_RECORD_TYPE = FXT_BITS(0, 3),
    FXT_RECORD_WORDS = FXT_BITS(4, 15),

    FXT_METADATA_TYPE = FXT_BITS(16, 19),
    FXT_PROVIDER_ID = FXT_BITS(20, 51),
    FXT_PROVIDER_NAME_LENGTH = FXT_BITS(52, 59),
    FXT_PROVIDER_EVENT_ID = FXT_BITS(52, 55),

    FXT_STRING_INDEX = FXT_BITS(16, 30),
    FXT_STRING_LENGTH = FXT_BITS(32, 46),

    FXT_THREAD_INDEX = FXT_BITS(16, 23),

    FXT_EVENT_TYPE = FXT_BITS(16, 19),
    FXT_EVENT_ARGUMENTS = FXT_BITS(20, 23),
    FXT_EVENT_THREAD = FXT_BITS(24, 31),
    FXT_EVENT_CATEGORY = FXT_BITS(32, 47),
    FXT_EVENT_NAME = FXT_BITS(48, 63),

    FXT_BLOB_NAME = FXT_BITS(16, 31),
    FXT_BLOB_SIZE = FXT_BITS(32, 46),
    FXT_BLOB_TYPE = FXT_BITS(48, 55),

    FXT_OBJECT_OWNER = FXT_BITS(16, 23), /* userspace objects */
    FXT_OBJECT_TYPE = FXT_BITS(16, 23),  /* kernel objects */
    FXT_OBJECT_NAME = FXT_BITS(24, 39),
    FXT_OBJECT_ARGUMENTS = FXT_BITS(40, 43),

    FXT_SCHEDULING_TYPE = FXT_BITS(60, 63),
    FXT_SCHEDULING_ARGUMENTS = FXT_BITS(16, 19),
    FXT_SCHEDULING_CPU = FXT_BITS(20, 35),
    FXT_SCHEDULING_STATE = FXT_BITS(36, 39),

    FXT_LEGACY_CPU = FXT_BITS(16, 23),
    FXT_LEGACY_STATE = FXT_BITS(24, 27),
    FXT_LEGACY_OUTGOING = FXT_BITS(28, 35),
    FXT_LEGACY_INCOMING = FXT_BITS(36, 43),
    FXT_LEGACY_OUTGOING_PRIORITY = FXT_BITS(44, 51),
    FXT_LEGACY_INCOMING_PRIORITY = FXT_BITS(52, 59),

    FXT_LOG_LENGTH = FXT_BITS(16, 30),
    FXT_LOG_THREAD = FXT_BITS(32, 39),

    FXT_PROFILER_TYPE = FXT_BITS(16, 19),
    FXT_PROFILER_THREAD = FXT_BITS(20, 27),
    FXT_MODULE_ID = FXT_BITS(28, 43),
    FXT_MODULE_NAME_LENGTH = FXT_BITS(44, 51),
    FXT_MODULE_BUILD_ID_SIZE = FXT_BITS(52, 59),
    FXT_MAPPING_FLAGS = FXT_BITS(44, 46),
    FXT_BACKTRACE_FRAMES = FXT_BITS(28, 35),

    FXT_LARGE_WORDS = FXT_BITS(4, 35),
    FXT_LARGE_TYPE = FXT_BITS(36, 39),
    FXT_LARGE_FORMAT = FXT_BITS(40, 43),
    /* In a large blob's second word. */
    FXT_LARGE_CATEGORY = FXT_BITS(0, 15),
    FXT_LARGE_NAME = FXT_BITS(16, 31),
    FXT_LARGE_ARGUMENTS = FXT_BITS(32, 35),
    FXT_LARGE_THREAD = FXT_BITS(36, 43),

    FXT_ARGUMENT_TYPE = FXT_BITS(0, 3),
    FXT_ARGUMENT_WORDS = FXT_BITS(4, 15),
    FXT_ARGUMENT_NAME = FXT_BITS(16, 31),
    FXT_ARGUMENT_VALUE = FXT_BITS(32, 63), /* 32-bit integers, and a blob's size */
    FXT_ARGUMENT_TEXT = FXT_BITS(32, 47),
    FXT_ARGUMENT_TRUTH = FXT_BITS(32, 32),
};

static inline unsigned fxt_field_low(enum fxt_field field)
{
    return field >> 8;
}

/* The largest value that a field holds. None is wider than 32 bits. */
static inline uint32_t fxt_field_max(enum fxt_field field)
{
    return (uint32_t)((UINT64_C(1) << (field & 0xff)) - 1);
}

static inline uint32_t fxt_get(uint64_t word, enum fxt_field field)
{
    return (uint32_t)(word >> fxt_field_low(field)) & fxt_field_max(field);
}

/* Returns the value shifted to its field, to be or-ed into a word. Bits that do not fit are
 * dropped. */
static inline uint64_t fxt_put(enum fxt_field field, uint64_t value)
{
    return (value & fxt_field_max(field)) << fxt_field_low(field);
}

/* How many words the record with this header takes. */
static inline size_t fxt_record_words(uint64_t header)
{
    return fxt_get(header, FXT_RECORD_TYPE) == FXT_TYPE_LARGE ? fxt_get(header, FXT_LARGE_WORDS)
                                                              : fxt_get(header, FXT_RECORD_WORDS);
}

static inline size_t fxt_words_for(size_t bytes)
{
    return bytes / FXT_WORD + (bytes % FXT_WORD != 0);
}

#endif
