/* The second pass over a part: copies each record, with the merged trace's clock and ids. */
#include "analysis/perfetto/perfetto_data.h"
#include "base/hash.h"
#include "formats/events/sched_event.h"
#include "formats/merge/part.h"

struct copy {
    struct merge *merge;
    const struct merge_part *part;
    struct fxt_writer *writer;
    GHashTable *providers; /* from the part's ids to ours */
    uint32_t provider, merged_provider;
    struct fxt_thread thread, merged_thread; /* a cache of the last thread seen */
};

static uint64_t id_of(const struct copy *copy, uint64_t id)
{
    return merge_id(copy->merge, copy->part->machine, id);
}

/* If this part does not know its processes, returns the pid that another part gives for the thread.
 * Otherwise returns 0. */
static uint64_t known_pid(const struct copy *copy, uint64_t tid)
{
    if (!copy->part->origin.threads_only)
        return 0;
    return GPOINTER_TO_SIZE(
        g_hash_table_lookup(copy->part->machine->pid_by_tid, GSIZE_TO_POINTER(tid)));
}

static struct fxt_thread thread_of(struct copy *copy, struct fxt_thread thread)
{
    if (!fxt_same_thread(thread, copy->thread)) {
        uint64_t pid = known_pid(copy, thread.tid);

        copy->thread = thread;
        copy->merged_thread.pid = id_of(copy, pid ? pid : thread.pid);
        copy->merged_thread.tid = id_of(copy, thread.tid);
    }
    return copy->merged_thread;
}

static void select_provider(struct copy *copy, const struct fxt_record *record)
{
    if (copy->merged_provider != 0 && record->provider == copy->provider)
        return;

    void *key = GSIZE_TO_POINTER((size_t)record->provider);
    size_t merged = GPOINTER_TO_SIZE(g_hash_table_lookup(copy->providers, key));
    if (merged == 0) {
        merged = ++copy->merge->providers;
        g_hash_table_insert(copy->providers, key, GSIZE_TO_POINTER(merged));
    }
    copy->provider = record->provider;
    copy->merged_provider = (uint32_t)merged;
    fxt_writer_select_provider(copy->writer, copy->merged_provider,
                               record->kind == FXT_PROVIDER_INFO ? record->name : fxt_string(""));
}

static void retire_provider(void *key, void *merged, void *writer)
{
    (void)key;
    fxt_writer_retire_provider(writer, GPOINTER_TO_UINT(merged));
}

/* Returns false if the record is to be left out. */
static bool remap_scheduling(struct copy *copy, struct fxt_record *record)
{
    const struct merge_machine *machine = copy->part->machine;
    unsigned cpu = machine->first_cpu + scheduling_cpu(record);

    if (copy->part->has_profile && record->time >= machine->kernel_start &&
        record->time <= machine->kernel_end)
        return false;
    if (cpu > (record->kind == FXT_LEGACY_SWITCH ? UINT8_MAX : PERFETTO_CPUS - 1)) {
        note_list_add(
            copy->merge->notes,
            "left out the scheduling of %s: there are more CPUs than FXT or Perfetto can number",
            copy->part->input->path);
        return false;
    }
    if (!is_switch(record)) {
        record->cpu = cpu;
        return true;
    }
    record->context_switch.cpu = cpu;
    record->context_switch.outgoing = thread_of(copy, record->context_switch.outgoing);
    record->context_switch.incoming = thread_of(copy, record->context_switch.incoming);
    return true;
}

/* Each part's flow and async ids get an offset. Multiples of the golden ratio keep those offsets
 * far apart for any number of parts. */
static void remap_event(const struct merge_part *part, struct fxt_record *record)
{
    if (record->event.type == FXT_EVENT_COMPLETE)
        record->event.end_time += (uint64_t)part->shift;
    else if (record->event.type >= FXT_EVENT_ASYNC_BEGIN)
        record->event.id += hash_mix(part->index);
}

static void write_object(struct copy *copy, struct fxt_record *record)
{
    g_autofree char *name = NULL;

    if (known_pid(copy, record->object.koid))
        return;
    record->object.koid = id_of(copy, record->object.koid);
    if (record->object.type == FXT_OBJECT_PROCESS) {
        name = merge_process_name(copy->merge, copy->part, record->name);
        record->name = fxt_string(name);
    }
    fxt_write(copy->writer, record);
}

/* The profile, what is made from it, and the origin are not copied: the merge writes its own. */
static bool is_kept_blob(const struct copy *copy, const struct fxt_record *record)
{
    if (profile_is_blob(record) || origin_is_blob(record) || perfetto_data_is_blob(record))
        return false;
    if (record->blob.type == FXT_BLOB_PERFETTO && copy->part->index > 0)
        note_list_add(copy->merge->notes, "the Perfetto data in %s keeps its own times and ids",
                      copy->part->input->path);
    return true;
}

static void copy_record(void *context, const struct fxt_record *original)
{
    struct copy *copy = context;
    struct fxt_record record = *original;
    struct fxt_argument arguments[FXT_MAX_ARGUMENTS];

    if (record.kind == FXT_MAGIC || (record.kind == FXT_BLOB && !is_kept_blob(copy, &record)))
        return;
    select_provider(copy, &record);
    if (record.kind == FXT_PROVIDER_INFO || record.kind == FXT_PROVIDER_SECTION)
        return;

    for (unsigned i = 0; i < record.argument_count; i++) {
        arguments[i] = original->arguments[i];
        if (arguments[i].type == FXT_ARGUMENT_KOID)
            arguments[i].unsigned_value = id_of(copy, arguments[i].unsigned_value);
    }
    record.arguments = arguments;
    record.provider = copy->merged_provider;
    record.thread = thread_of(copy, record.thread);
    record.time += (uint64_t)copy->part->shift;
    if (record.kind == FXT_EVENT)
        remap_event(copy->part, &record);
    if (record.kind == FXT_KERNEL_OBJECT)
        write_object(copy, &record);
    else if (!is_scheduling(&record))
        fxt_write(copy->writer, &record);
    else if (remap_scheduling(copy, &record))
        record_queue_add(&copy->merge->scheduling, &record);
}

bool merge_copy(struct merge *merge, const struct merge_part *part, struct fxt_writer *writer,
                GError **error)
{
    g_autoptr(GHashTable) providers = g_hash_table_new(NULL, NULL);
    struct copy copy = {.merge = merge, .part = part, .writer = writer, .providers = providers};
    struct trace_source source = {part->fxt_path, merge->notes, merge->on_progress};
    bool read = trace_source_read(&source, copy_record, &copy, error);

    g_hash_table_foreach(providers, retire_provider, writer);
    return read;
}
