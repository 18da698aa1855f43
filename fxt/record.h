/* An FXT record as plain data, which the reader returns and the writer takes. String and thread
 * references are already resolved here; only the reader and the writer know about the tables. */
#ifndef FXT_RECORD_H
#define FXT_RECORD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
    FXT_MAX_ARGUMENTS = 15,
    FXT_MAX_STRING_BYTES = 32000,
    FXT_MAX_RECORD_BYTES = 32760,
};

/* Text that the struct does not own. It need not be terminated. */
struct fxt_string {
    const char *text;
    size_t length;
};

struct fxt_bytes {
    const void *data;
    size_t size;
};

/* NULL gives the empty string. */
static inline struct fxt_string fxt_string(const char *text)
{
    return (struct fxt_string){text ? text : "", text ? strlen(text) : 0};
}

static inline bool fxt_string_is(struct fxt_string string, const char *text)
{
    return string.length == strlen(text) &&
           (string.length == 0 || memcmp(string.text, text, string.length) == 0);
}

struct fxt_thread {
    uint64_t pid;
    uint64_t tid;
};

static inline bool fxt_same_thread(struct fxt_thread a, struct fxt_thread b)
{
    return a.tid == b.tid && a.pid == b.pid;
}

enum fxt_argument_type {
    FXT_ARGUMENT_NULL = 0,
    FXT_ARGUMENT_INT32 = 1,
    FXT_ARGUMENT_UINT32 = 2,
    FXT_ARGUMENT_INT64 = 3,
    FXT_ARGUMENT_UINT64 = 4,
    FXT_ARGUMENT_DOUBLE = 5,
    FXT_ARGUMENT_STRING = 6,
    FXT_ARGUMENT_POINTER = 7,
    FXT_ARGUMENT_KOID = 8,
    FXT_ARGUMENT_BOOL = 9,
    FXT_ARGUMENT_BLOB = 10,
};

struct fxt_argument {
    enum fxt_argument_type type;
    struct fxt_string name;
    union {
        int64_t signed_value;    /* INT32, INT64 */
        uint64_t unsigned_value; /* UINT32, UINT64, POINTER, KOID, BOOL */
        double real;
        struct fxt_string string;
        struct fxt_bytes blob;
    };
};

enum fxt_event_type {
    FXT_EVENT_INSTANT = 0,
    FXT_EVENT_COUNTER = 1,
    FXT_EVENT_BEGIN = 2,
    FXT_EVENT_END = 3,
    FXT_EVENT_COMPLETE = 4,
    FXT_EVENT_ASYNC_BEGIN = 5,
    FXT_EVENT_ASYNC_INSTANT = 6,
    FXT_EVENT_ASYNC_END = 7,
    FXT_EVENT_FLOW_BEGIN = 8,
    FXT_EVENT_FLOW_STEP = 9,
    FXT_EVENT_FLOW_END = 10,
};

static inline bool fxt_event_has_id(enum fxt_event_type type)
{
    return type == FXT_EVENT_COUNTER || type >= FXT_EVENT_ASYNC_BEGIN;
}

enum fxt_thread_state {
    FXT_THREAD_NEW = 0,
    FXT_THREAD_RUNNING = 1, /* as an outgoing state: preempted */
    FXT_THREAD_SUSPENDED = 2,
    FXT_THREAD_BLOCKED = 3,
    FXT_THREAD_DYING = 4,
    FXT_THREAD_DEAD = 5,
};

/* Weights, which are arguments of the scheduling records. The idle weight says that no thread is on
 * the CPU, or none that is traced. Perfetto reads any other as a Linux priority, and would draw a
 * thread that has none as real-time. */
enum { FXT_IDLE_WEIGHT = INT32_MIN, FXT_DEFAULT_WEIGHT = 120 };

enum { FXT_BLOB_DATA = 1, FXT_BLOB_LAST_BRANCH = 2, FXT_BLOB_PERFETTO = 3 };
enum { FXT_OBJECT_PROCESS = 1, FXT_OBJECT_THREAD = 2 };
enum { FXT_PROVIDER_BUFFER_FILLED = 0 };

/* Record types and subtypes, flattened. Beside each, the members of fxt_record that it uses. */
enum fxt_record_kind {
    FXT_MAGIC,
    FXT_PROVIDER_INFO,    /* provider, name */
    FXT_PROVIDER_SECTION, /* provider */
    FXT_PROVIDER_EVENT,   /* provider, provider_event */
    FXT_INITIALIZATION,   /* ticks_per_second */
    FXT_STRING,           /* index, name */
    FXT_THREAD,           /* index, thread */
    FXT_EVENT,            /* time, thread, category, name, arguments, event */
    FXT_BLOB,             /* name, blob.type, blob.payload */
    FXT_USERSPACE_OBJECT, /* thread.pid, name, arguments, pointer */
    FXT_KERNEL_OBJECT,    /* name, arguments, object */
    FXT_LEGACY_SWITCH,    /* time, context_switch */
    FXT_SWITCH,           /* time, arguments, context_switch without pids and priorities */
    FXT_WAKEUP,           /* time, thread.tid, arguments, cpu */
    FXT_LOG,              /* time, thread, message */
    FXT_MODULE,           /* time, thread, name, module */
    FXT_MAPPING,          /* time, thread, mapping */
    FXT_BACKTRACE,        /* time, thread, backtrace */
    FXT_LARGE_BLOB,       /* category, name, blob; with metadata also time, thread, arguments */
    FXT_UNKNOWN,          /* raw */
};

struct fxt_record {
    enum fxt_record_kind kind;
    uint32_t provider; /* the reader sets it on every record; 0 before any provider is named */
    uint64_t time;     /* nanoseconds: the reader applies the provider's tick rate */
    struct fxt_thread thread;
    struct fxt_string category;
    struct fxt_string name;
    const struct fxt_argument *arguments;
    unsigned argument_count;
    union {
        unsigned provider_event;
        uint64_t ticks_per_second;
        unsigned index;
        uint64_t pointer;
        unsigned cpu;
        struct fxt_string message;
        struct fxt_bytes raw;
        struct {
            enum fxt_event_type type;
            uint64_t end_time; /* COMPLETE */
            uint64_t id;       /* COUNTER, ASYNC_*, FLOW_* */
        } event;
        struct {
            unsigned type;
            bool has_metadata;
            struct fxt_bytes payload;
        } blob;
        struct {
            unsigned type;
            uint64_t koid;
        } object;
        struct {
            unsigned cpu;
            enum fxt_thread_state outgoing_state;
            struct fxt_thread outgoing, incoming;
            unsigned outgoing_priority, incoming_priority;
        } context_switch;
        struct {
            unsigned id;
            struct fxt_bytes build_id;
        } module;
        struct {
            unsigned module_id, flags;
            uint64_t start, length, vaddr;
        } mapping;
        struct {
            const uint64_t *frames;
            unsigned count;
        } backtrace;
    };
};

/* Whether the record happened at a moment, rather than describing the trace or a process. */
static inline bool fxt_is_on_timeline(const struct fxt_record *record)
{
    return record->kind == FXT_EVENT || record->kind == FXT_BACKTRACE ||
           (record->kind >= FXT_LEGACY_SWITCH && record->kind <= FXT_LOG);
}

#endif
