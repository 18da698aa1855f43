/* An event reduced to what nesting needs, small enough to sort by the million. */
#ifndef ANALYSIS_SLICES_EVENT_STUB_H
#define ANALYSIS_SLICES_EVENT_STUB_H

#include "analysis/slices/sorter.h"
#include "fxt/read/slice_run.h"
#include "fxt/record.h"

/* It has no padding, because sorters write it to a file. */
struct event_stub {
    struct fxt_thread thread;
    uint64_t time;
    union {
        uint64_t end; /* of a complete event or an instant */
        uint64_t id;  /* of a flow */
    };
    /* How the stub's maker finds the rest of the event. The nesting walk reads neither. */
    union {
        uint64_t offset; /* of the record in the file */
        struct {
            uint32_t thread, label;
        } index; /* into the arrays of a slice_set */
    };
    uint32_t count;  /* above 1, the stub stands for that many events: see cli/check/fold.h */
    uint16_t height; /* the levels of nesting that those events take */
    uint16_t type;   /* enum fxt_event_type */
};

/* `record` is an event, and `offset` is its place in the file. */
struct event_stub event_stub_of_record(const struct fxt_record *record, uint64_t offset);

/* The stub of the run's event number `i`. */
struct event_stub event_stub_of_run(const struct fxt_slice_run *run, size_t i);

static inline bool event_stub_is_flow(const struct event_stub *stub)
{
    return stub->type >= FXT_EVENT_FLOW_BEGIN;
}

/* Each of these returns a new sorter for stubs that have offsets. The caller frees it. */

/* Sorts by thread and time. Like Perfetto, it leaves ties in the order of the file. */
struct disk_sort *event_stub_sorter_by_time(void);

struct disk_sort *event_stub_sorter_by_offset(void);

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static inline int compare_threads(struct fxt_thread a, struct fxt_thread b)
{
    return a.tid != b.tid ? COMPARE(a.tid, b.tid) : COMPARE(a.pid, b.pid);
}

#endif
