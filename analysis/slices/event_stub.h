/* An event reduced to what nesting needs, small enough to sort by the million. */
#ifndef ANALYSIS_SLICES_EVENT_STUB_H
#define ANALYSIS_SLICES_EVENT_STUB_H

#include "analysis/slices/sorter.h"
#include "fxt/record.h"

struct event_stub {
    struct fxt_thread thread;
    uint64_t time;
    union {
        uint64_t end; /* of a complete event */
        uint64_t id;  /* of a flow */
    };
    uint64_t offset;
    uint32_t count;  /* above 1, it stands for that many complete events: see check/fold.h */
    uint16_t height; /* the levels that those take */
    uint16_t type;   /* enum fxt_event_type */
};

struct event_stub event_stub_of_record(const struct fxt_record *record, uint64_t offset);

/* A sorter of stubs by thread and time. Like Perfetto, it leaves ties in the order of the file. */
struct disk_sort *event_stub_sorter_by_time(void);

struct disk_sort *event_stub_sorter_by_offset(void);

/* A sorter of the stubs of flows by id, then time. */
struct disk_sort *event_stub_sorter_by_id(void);

/* Whoever walks stubs with a stack gives up past this depth. */
enum { MAX_LEVELS = 1 << 20 };
void set_depth_error(GError **error);

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static inline int compare_threads(struct fxt_thread a, struct fxt_thread b)
{
    return a.tid != b.tid ? COMPARE(a.tid, b.tid) : COMPARE(a.pid, b.pid);
}

#endif
