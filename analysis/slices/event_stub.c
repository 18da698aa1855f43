#include "analysis/slices/event_stub.h"

/* A command may have several sorters full at once. */
enum { MEMORY = 20 << 20 };

struct event_stub event_stub_of_record(const struct fxt_record *record, uint64_t offset)
{
    enum fxt_event_type type = record->event.type;
    return (struct event_stub){
        .thread = record->thread,
        .time = record->time,
        .end = type == FXT_EVENT_COMPLETE  ? record->event.end_time
               : type == FXT_EVENT_INSTANT ? record->time
                                           : record->event.id,
        .offset = offset,
        .count = 1,
        .height = 1,
        .type = (uint16_t)type,
    };
}

struct event_stub event_stub_of_run(const struct fxt_slice_run *run, size_t i)
{
    return (struct event_stub){
        .thread = run->thread,
        .time = fxt_run_start(run, i),
        .end = fxt_run_end(run, i),
        .offset = fxt_run_offset(run, i),
        .count = 1,
        .height = 1,
        .type = FXT_EVENT_COMPLETE,
    };
}

static int by_offset(const void *left, const void *right)
{
    const struct event_stub *a = left, *b = right;
    return COMPARE(a->offset, b->offset);
}

static int by_moment(const struct event_stub *a, const struct event_stub *b)
{
    return a->time != b->time ? COMPARE(a->time, b->time) : by_offset(a, b);
}

static int by_time(const void *left, const void *right)
{
    const struct event_stub *a = left, *b = right;
    int order = compare_threads(a->thread, b->thread);
    return order ? order : by_moment(a, b);
}

struct disk_sort *event_stub_sorter_by_time(void)
{
    return disk_sort_new(sizeof(struct event_stub), by_time, MEMORY);
}

struct disk_sort *event_stub_sorter_by_offset(void)
{
    return disk_sort_new(sizeof(struct event_stub), by_offset, MEMORY);
}
