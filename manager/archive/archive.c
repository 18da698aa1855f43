#include "manager/archive/archive.h"

#include "base/hash.h"
#include "manager/modules/address_space.h"
#include "manager/values/value_arguments.h"

enum { MAPPING_READ_EXECUTE = 5, MAX_MODULE_IDS = 1 << 16, MAX_OBJECTS = 1 << 16 };
enum { VALUE_TEXT_BYTES = 1000 };

/* Providers' ids count up from 1. */
#define MANAGER_PROVIDER_ID UINT32_MAX

struct archive *archive_new(int fd, struct symbol_registry *symbols)
{
    struct archive *archive = g_new0(struct archive, 1);

    archive->writer = fxt_writer_new(fd);
    archive->symbols = symbols;
    archive->functions = g_ptr_array_new();
    archive->objects = g_hash_table_new(NULL, NULL);
    archive->value_texts = g_string_chunk_new(VALUE_TEXT_BYTES);
    return archive;
}

int archive_close(struct archive *archive)
{
    int result = fxt_writer_close(archive->writer);

    g_ptr_array_unref(archive->functions);
    g_hash_table_unref(archive->objects);
    g_string_chunk_free(archive->value_texts);
    g_free(archive);
    return result;
}

static void write_mapping(struct archive *archive, struct fxt_record record, unsigned id,
                          const struct mapping *mapping)
{
    record.kind = FXT_MODULE;
    record.name = fxt_string(mapping->module->path);
    record.module.id = id;
    record.module.build_id.data =
        g_bytes_get_data(mapping->module->build_id, &record.module.build_id.size);
    fxt_write(archive->writer, &record);

    record.kind = FXT_MAPPING;
    record.mapping.module_id = id;
    record.mapping.flags = MAPPING_READ_EXECUTE;
    record.mapping.start = mapping->start;
    record.mapping.length = mapping->end - mapping->start;
    record.mapping.vaddr = mapping->start - mapping->bias;
    fxt_write(archive->writer, &record);
}

static void describe_process(struct archive *archive, struct process_info *process, uint64_t time)
{
    g_autoptr(GArray) mappings = g_steal_pointer(&process->mappings);
    const struct fxt_record common = {.time = time, .thread = {process->pid, process->pid}};

    if (!mappings)
        return;
    for (guint i = 0; i < MIN(mappings->len, MAX_MODULE_IDS); i++)
        write_mapping(archive, common, i, &g_array_index(mappings, struct mapping, i));
    if (process->overflowed)
        fxt_write(archive->writer,
                  &(struct fxt_record){.kind = FXT_PROVIDER_EVENT,
                                       .provider = process->provider_id,
                                       .provider_event = FXT_PROVIDER_BUFFER_FILLED});
}

void archive_select_manager(struct archive *archive)
{
    fxt_writer_select_provider(archive->writer, MANAGER_PROVIDER_ID, fxt_string("fxtprof"));
}

/* The last record decides a name in Perfetto, and a process goes by that of its last image. */
static bool is_superseded(const struct process_info *process)
{
    return process->provider_id < process->history->named_by;
}

static void introduce_process(struct archive *archive, struct process_info *process)
{
    process->introduced = true;
    if (!is_superseded(process)) {
        process->history->named_by = process->provider_id;
        fxt_write(archive->writer,
                  &(struct fxt_record){.kind = FXT_KERNEL_OBJECT,
                                       .name = fxt_string(process->name),
                                       .object = {FXT_OBJECT_PROCESS, process->pid}});
    }
    if (archive->modules_time)
        describe_process(archive, process, archive->modules_time);
}

static void select_process(struct archive *archive, struct process_info *process)
{
    fxt_writer_select_provider(archive->writer, process->provider_id, fxt_string(process->name));
    if (archive->retired_provider && archive->retired_provider != process->provider_id)
        fxt_writer_retire_provider(archive->writer, archive->retired_provider);
    archive->retired_provider = process->is_retired ? process->provider_id : 0;
    if (!process->introduced)
        introduce_process(archive, process);
}

void archive_end_process(struct archive *archive, struct process_info *process, uint64_t time)
{
    process->is_retired = true;
    select_process(archive, process);
    describe_process(archive, process, time);
}

void archive_describe_processes(struct archive *archive, uint64_t time)
{
    archive->modules_time = time;
}

void archive_name_thread(struct archive *archive, struct fxt_thread thread, const char *name)
{
    const struct fxt_argument process = {FXT_ARGUMENT_KOID, fxt_string("process"),
                                         .unsigned_value = thread.pid};

    fxt_write(archive->writer, &(struct fxt_record){.kind = FXT_KERNEL_OBJECT,
                                                    .name = fxt_string(name),
                                                    .arguments = &process,
                                                    .argument_count = 1,
                                                    .object = {FXT_OBJECT_THREAD, thread.tid}});
}

void archive_name_track(struct archive *archive, struct track *track)
{
    select_process(archive, track->process);
    track->introduced = true;
    if (!track_is_main_thread(track) || !is_superseded(track->process))
        archive_name_thread(archive, (struct fxt_thread){track->process->pid, track->tid},
                            track_name(track));
}

void archive_select(struct archive *archive, struct track *track)
{
    if (track->introduced)
        select_process(archive, track->process);
    else
        archive_name_track(archive, track);
}

static struct fxt_slice_template *slice_of(struct archive *archive, uint32_t function_id)
{
    GPtrArray *functions = archive->functions;

    if (G_UNLIKELY(function_id >= functions->len))
        g_ptr_array_set_size(functions, (gint)function_id + 1);
    if (G_UNLIKELY(!functions->pdata[function_id]))
        functions->pdata[function_id] =
            symbol_registry_function_by_id(archive->symbols, function_id);
    return &((struct function *)functions->pdata[function_id])->slice;
}

/* `values` may be NULL. */
static void write_unusual_call(struct archive *archive, struct fxt_thread thread,
                               const struct call *call, const struct call_values *values)
{
    const struct fxt_slice_template *slice = slice_of(archive, call->function);
    struct fxt_argument arguments[FXT_MAX_ARGUMENTS];
    unsigned count = 0;

    if (slice->argument_value.length > 0)
        arguments[count++] = (struct fxt_argument){FXT_ARGUMENT_STRING, slice->argument_name,
                                                   .string = slice->argument_value};
    if (call->flags & CALL_UNFINISHED)
        arguments[count++] =
            (struct fxt_argument){FXT_ARGUMENT_BOOL, fxt_string("unfinished"), .unsigned_value = 1};
    if (call->flags & CALL_INHERITED)
        arguments[count++] =
            (struct fxt_argument){FXT_ARGUMENT_BOOL, fxt_string("inherited"), .unsigned_value = 1};
    if (values)
        count += value_arguments_make(values, arguments + count, FXT_MAX_ARGUMENTS - count,
                                      archive->value_texts);
    fxt_write(archive->writer, &(struct fxt_record){
                                   .kind = FXT_EVENT,
                                   .time = call->start,
                                   .thread = thread,
                                   .category = slice->category,
                                   .name = slice->name,
                                   .arguments = arguments,
                                   .argument_count = count,
                                   .event = {.type = FXT_EVENT_COMPLETE, .end_time = call->end},
                               });
    g_string_chunk_clear(archive->value_texts);
    archive->calls_written -= (call->flags & CALL_INHERITED) != 0;
}

/* Returns the first call that needs more than the writer's cursor. */
static const struct call *write_plain_calls(struct archive *archive, struct fxt_thread thread,
                                            const struct call *call, const struct call *end)
{
    struct function *const *const functions = (struct function **)archive->functions->pdata;
    const guint known = archive->functions->len;
    struct fxt_slice_cursor cursor = fxt_writer_lend_cursor(archive->writer, thread);

    while (call < end && !call->flags && call->function < known && functions[call->function] &&
           !(archive->values && functions[call->function]->has_values) &&
           fxt_cursor_try_slice(&cursor, &functions[call->function]->slice, call->start, call->end))
        call++;
    fxt_writer_return_cursor(archive->writer, cursor);
    return call;
}

void archive_write_calls(struct archive *archive, struct track *track, const struct call *calls,
                         size_t count)
{
    const struct fxt_thread thread = {track->process->pid, track->tid};

    archive_select(archive, track);
    archive->calls_written += count;
    for (const struct call *call = calls, *end = calls + count;
         (call = write_plain_calls(archive, thread, call, end)) < end; call++) {
        const struct call_values *values =
            archive->values
                ? value_store_find(archive->values, &archive->next_values, track->tid, call)
                : NULL;
        if (call->flags || values)
            write_unusual_call(archive, thread, call, values);
        else
            fxt_write_slice(archive->writer, thread, slice_of(archive, call->function), call->start,
                            call->end);
    }
}

void archive_write_valued_call(struct archive *archive, struct track *track,
                               const struct call_values *values)
{
    archive_select(archive, track);
    archive->calls_written++;
    write_unusual_call(archive, (struct fxt_thread){track->process->pid, track->tid}, &values->call,
                       values);
}

static void describe_object(struct archive *archive, const struct timeline_event *event)
{
    const struct fxt_record record = {.kind = FXT_USERSPACE_OBJECT,
                                      .thread = event->record.thread,
                                      .name = event->arguments[1].string,
                                      .pointer = event->arguments[0].unsigned_value};
    const uint64_t digest =
        hash_mix((uintptr_t)record.name.text + (record.thread.pid << 42)) + record.pointer;

    if (g_hash_table_size(archive->objects) == MAX_OBJECTS)
        g_hash_table_remove_all(archive->objects);
    if (g_hash_table_add(archive->objects, GSIZE_TO_POINTER(digest)))
        fxt_write(archive->writer, &record);
}

static void write_extra_record(struct archive *archive, const struct timeline_event *event)
{
    if (event->extra_record == EXTRA_RECORD_OBJECT)
        describe_object(archive, event);
    else if (event->extra_record == EXTRA_RECORD_LOG)
        fxt_write(archive->writer, &(struct fxt_record){.kind = FXT_LOG,
                                                        .time = event->record.time,
                                                        .thread = event->record.thread,
                                                        .message = event->record.name});
}

static void write_once(struct archive *archive, struct timeline_event *event)
{
    for (guint i = 0; event->dependents && i < event->dependents->len; i++)
        write_once(archive, event->dependents->pdata[i]);
    archive_select(archive, event->track);
    if (event->written)
        return;
    write_extra_record(archive, event);
    fxt_write(archive->writer, &event->record);
    event->written = true;
}

static void write_arrow_end(struct archive *archive, const struct timeline_event *event,
                            enum fxt_event_type type, uint64_t time,
                            const struct timeline_event *cause)
{
    fxt_write(archive->writer, &(struct fxt_record){
                                   .kind = FXT_EVENT,
                                   .time = time,
                                   .thread = event->record.thread,
                                   .category = cause->record.category,
                                   .name = cause->record.name,
                                   .event = {.type = type, .id = archive->last_flow_id},
                               });
}

/* Perfetto would tie the arrow to a call inside the wait, even to one that has ended. */
static void write_wakeup(struct archive *archive, const struct timeline_event *wait, uint64_t time)
{
    fxt_write(archive->writer, &(struct fxt_record){
                                   .kind = FXT_EVENT,
                                   .time = time,
                                   .thread = wait->record.thread,
                                   .category = wait->record.category,
                                   .name = fxt_string("woken"),
                                   .event = {.type = FXT_EVENT_COMPLETE, .end_time = time},
                               });
}

/* Perfetto ties each end of a flow to the slice that is open on its thread at that moment, and
 * needs the beginning first. So each end follows its slice in the file, and is stamped as early in
 * that slice as it can be. */
void archive_write_event(struct archive *archive, struct timeline_event *event)
{
    struct timeline_event *cause = event->cause;
    const bool has_arrow = cause && cause->record.time <= timeline_event_end(event);

    if (cause)
        write_once(archive, cause);
    if (has_arrow) {
        archive->last_flow_id++;
        write_arrow_end(archive, cause, FXT_EVENT_FLOW_BEGIN, cause->record.time, cause);
    }
    write_once(archive, event);
    if (has_arrow && event->holds_calls && cause->record.time > event->record.time)
        write_wakeup(archive, event, cause->record.time);
    if (has_arrow)
        write_arrow_end(archive, event, FXT_EVENT_FLOW_END,
                        MAX(event->record.time, cause->record.time), cause);
}

void archive_write_points(struct archive *archive, const struct timeline_event *model,
                          const struct counter_point *points, size_t count)
{
    struct fxt_argument value = model->arguments[0];
    struct fxt_record record = model->record;

    record.arguments = &value;
    archive_select(archive, model->track);
    for (size_t i = 0; i < count; i++) {
        record.time = points[i].time;
        value.unsigned_value = points[i].value;
        fxt_write(archive->writer, &record);
    }
}
