#include "formats/merge/part.h"

#include <unistd.h>

#include "formats/events/function_table.h"
#include "formats/events/sched_event.h"

struct scan {
    struct merge_part *part;
    struct origin_reader origin;
    struct fxt_thread last_thread;
};

static bool is_timed(const struct fxt_record *record)
{
    return record->kind == FXT_EVENT || record->kind == FXT_LOG || is_scheduling(record) ||
           record->kind == FXT_MODULE || record->kind == FXT_MAPPING ||
           record->kind == FXT_BACKTRACE ||
           (record->kind == FXT_LARGE_BLOB && record->blob.has_metadata);
}

static void note_thread(struct scan *scan, struct fxt_thread thread)
{
    if (thread.pid != 0 && thread.tid != scan->last_thread.tid)
        g_hash_table_insert(scan->part->pid_by_tid, GSIZE_TO_POINTER(thread.tid),
                            GSIZE_TO_POINTER(thread.pid));
    scan->last_thread = thread;
}

static void scan_record(void *context, const struct fxt_record *record)
{
    struct scan *scan = context;
    struct merge_part *part = scan->part;
    uint64_t end = record->time;

    if (record->kind == FXT_EVENT) {
        note_thread(scan, record->thread);
        part->has_calls = part->has_calls || fxt_string_is(record->category, CALL_CATEGORY);
        if (record->event.type == FXT_EVENT_COMPLETE)
            end = MAX(end, record->event.end_time);
    } else if (is_scheduling(record)) {
        part->cpu_count = MAX(part->cpu_count, scheduling_cpu(record) + 1);
        part->has_switches |= is_switch(record);
    } else if (record->kind == FXT_KERNEL_OBJECT && record->object.type == FXT_OBJECT_THREAD) {
        note_thread(scan, (struct fxt_thread){thread_record_pid(record), record->object.koid});
    } else {
        origin_reader_feed(&scan->origin, record);
    }
    if (is_timed(record)) {
        part->events++;
        part->first_time = MIN(part->first_time, record->time);
        part->last_time = MAX(part->last_time, end);
    }
}

static bool scan_part(struct merge *merge, struct merge_part *part, GError **error)
{
    struct trace_source source = {part->input->path, merge->notes, merge->on_progress};
    struct scan scan = {.part = part};
    g_autoptr(GError) damage = NULL;

    source.path = part->fxt_path = trace_source_as_file(&source, &part->scratch_fd, error);
    bool read = source.path && trace_source_read(&source, scan_record, &scan, error);
    struct profile *profile = origin_reader_finish(&scan.origin, &damage);

    part->origin = scan.origin.origin;
    part->has_profile = profile != NULL;
    for (guint i = 0; profile && i < profile->sample_points->len; i++)
        part->cpu_count =
            MAX(part->cpu_count, PROFILE_ROW(profile->sample_points, sample_point, i)->cpu + 1);
    profile_free(profile);
    return read && (!damage || formats_fail(error, "%s: %s", part->input->path, damage->message));
}

struct merge *merge_new(const struct merge_input *inputs, unsigned count, GPtrArray *notes,
                        void (*on_progress)(double share), GError **error)
{
    struct merge *merge = g_new(struct merge, 1);
    bool ready = true;

    *merge = (struct merge){.parts = g_new(struct merge_part, count),
                            .machines = g_ptr_array_new_with_free_func(merge_machine_free),
                            .taken_ids = g_hash_table_new(NULL, NULL),
                            .notes = notes,
                            .on_progress = on_progress};
    for (; ready && merge->count < count; merge->count++) {
        merge->parts[merge->count] =
            (struct merge_part){.input = &inputs[merge->count],
                                .index = merge->count,
                                .scratch_fd = -1,
                                .first_time = UINT64_MAX,
                                .pid_by_tid = g_hash_table_new(NULL, NULL)};
        ready = scan_part(merge, &merge->parts[merge->count], error);
    }
    if (ready) {
        merge_find_machines(merge);
        if (merge_align_clocks(merge, error))
            return merge;
    }
    merge_free(merge);
    return NULL;
}

void merge_free(struct merge *merge)
{
    for (struct merge_part *part = merge->parts; part < merge->parts + merge->count; part++) {
        if (part->scratch_fd >= 0)
            close(part->scratch_fd);
        g_hash_table_unref(part->pid_by_tid);
        g_free(part->fxt_path);
    }
    record_queue_clear(&merge->scheduling);
    g_ptr_array_unref(merge->machines);
    g_hash_table_unref(merge->taken_ids);
    g_free(merge->parts);
    g_free(merge);
}

uint64_t merge_event_count(const struct merge *merge)
{
    uint64_t count = 0;

    for (unsigned i = 0; i < merge->count; i++)
        count += merge->parts[i].events;
    return count;
}

bool merge_write(struct merge *merge, struct fxt_writer *writer, GError **error)
{
    g_autofree char *text = NULL;
    struct fxt_record origin = origin_record(&merge->origin, &text);
    uint32_t provider = ++merge->providers;

    fxt_writer_select_provider(writer, provider, fxt_string("merge"));
    fxt_write(writer, &origin);
    if (!merge_profiles(merge, writer, error))
        return false;
    for (unsigned i = 0; i < merge->count; i++)
        if (!merge_copy(merge, &merge->parts[i], writer, error))
            return false;
    fxt_writer_select_provider(writer, provider, fxt_string("merge"));
    return record_queue_drain(&merge->scheduling, write_to_fxt, writer, error);
}
