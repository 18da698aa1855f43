#include "formats/dat/sink.h"

#include "formats/dat/events.h"
#include "formats/dat/file.h"
#include "formats/import/tasks.h"
#include "fxt/file/output.h"

/* Where a thread's last event went. */
struct placement {
    uint64_t time;
    uint64_t switches; /* their number by then, plus 1; 0 before the first event */
    unsigned cpu;
};

struct dat_sink {
    struct sink sink;
    struct fxt_output *output;
    struct event_sorter *sorter;
    struct event_types types;
    struct dat_pages *pages;
    bool compress, cut_text;

    /* Every event needs a CPU. A thread's is where it was last switched in, or else 0. */
    GHashTable *cpu_by_tid;
    uint64_t switches;
    GArray *placements; /* by the index of the track */
};

static unsigned cpu_of_thread(const struct dat_sink *dat, uint64_t tid)
{
    if (tid >= FIRST_CPU_TID && tid <= FIRST_CPU_TID + UINT16_MAX)
        return (unsigned)(tid - FIRST_CPU_TID);
    return GPOINTER_TO_UINT(g_hash_table_lookup(dat->cpu_by_tid, GSIZE_TO_POINTER(tid)));
}

static unsigned cpu_of(struct dat_sink *dat, const struct sorted_event *event)
{
    if (event->track->is_cpu) {
        size_t cpu = event->track->thread.tid, next = flat_event_number(event->flat, "next_pid");

        /* A wake-up is on the track of the CPU that it is for, but happens on the waker's. */
        if (!flat_event_field(event->flat, "next_pid"))
            return event->tid ? cpu_of_thread(dat, event->tid) : (unsigned)cpu;

        g_hash_table_insert(dat->cpu_by_tid, GSIZE_TO_POINTER(next), GSIZE_TO_POINTER(cpu));
        dat->switches++;
        return (unsigned)cpu;
    }
    struct placement *last = &g_array_index(dat->placements, struct placement, event->track->index);

    /* Events that have one time stay on one CPU, or readers would lose their order. */
    if (last->switches == 0 || (last->switches <= dat->switches && last->time != event->time)) {
        last->switches = dat->switches + 1;
        last->cpu = cpu_of_thread(dat, event->tid);
    }
    last->time = event->time;
    return last->cpu;
}

static bool write_event(void *context, const struct sorted_event *event, GError **error)
{
    struct dat_sink *dat = context;

    if (event->kind != SORTED_OTHER) {
        dat_add_call(dat->pages, cpu_of(dat, event), event);
        return true;
    }
    const struct event_type *type = event_types_find(&dat->types, event->flat, error);
    if (type && !dat_add_event(dat->pages, cpu_of(dat, event), type, event))
        dat->cut_text = true;
    return type != NULL;
}

static bool finish(struct sink *sink, GPtrArray *notes, GError **error)
{
    struct dat_sink *dat = (struct dat_sink *)sink;
    struct dat_contents contents = {dat->sorter, &dat->types, dat->pages, dat->compress};

    event_sorter_close(dat->sorter, "trace.dat", notes);
    g_array_set_size(dat->placements, dat->sorter->tracks->len);
    if (!event_sorter_replay(dat->sorter, SCHED_FTRACE, write_event, dat, error) ||
        !dat_pages_finish(dat->pages, error) ||
        !dat_file_write(fxt_output_fd(dat->output), &contents, error))
        return false;
    if (dat->cut_text)
        note_list_add(notes, "texts were cut where an event did not fit in a page of %d bytes",
                      DAT_PAGE_BYTES);
    return fxt_output_commit(g_steal_pointer(&dat->output), error);
}

static void write_record(void *sink, const struct fxt_record *record)
{
    event_sorter_add(((struct dat_sink *)sink)->sorter, record);
}

static void write_call(void *sink, const struct plain_call *call)
{
    event_sorter_add_call(((struct dat_sink *)sink)->sorter, call);
}

static void free_sink(struct sink *sink)
{
    struct dat_sink *dat = (struct dat_sink *)sink;

    g_clear_pointer(&dat->output, fxt_output_discard);
    event_sorter_free(dat->sorter);
    g_clear_pointer(&dat->pages, dat_pages_free);
    event_types_clear(&dat->types);
    g_hash_table_unref(dat->cpu_by_tid);
    g_array_unref(dat->placements);
    g_free(dat);
}

struct sink *dat_sink_new(const char *path, bool compress, GError **error)
{
    struct dat_sink *dat = g_new(struct dat_sink, 1);

    *dat = (struct dat_sink){.sink = {write_record, write_call, NULL, finish, free_sink},
                             .sorter = event_sorter_new(EVENTS_BY_TIME),
                             .compress = compress,
                             .cpu_by_tid = g_hash_table_new(NULL, NULL),
                             .placements = g_array_new(false, true, sizeof(struct placement))};
    event_types_init(&dat->types);
    if ((dat->output = fxt_output_open(path, error)) &&

        (dat->pages = dat_pages_new(compress, error))) {
        dat->sink.functions = dat->sorter->functions;
        return &dat->sink;
    }
    free_sink(&dat->sink);
    return NULL;
}
