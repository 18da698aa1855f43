#include "formats/dat/reader.h"

#include <inttypes.h>
#include <sys/mman.h>
#include <trace-cmd.h>

#include "formats/dat/fields.h"
#include "formats/dat/format.h"
#include "formats/dat/outline.h"
#include "fxt/file/scratch.h"

enum { EVENTS_BETWEEN_RELEASES = 1 << 18 };

/* A function-graph event's format, and the fields that we use. Newer kernels lack the times. */
struct graph_event {
    struct tep_event *event;
    struct tep_format_field *function, *call_time, *return_time;
};

struct dat_reader {
    struct dat_outline outline;
    struct importer *importer;
    struct tep_handle *tep;
    struct graph_event entry, exit;
    struct tep_format_field *pid;
    GHashTable *functions; /* by address */
    GStringChunk *texts;
    uint64_t events, unknown_events;
    int named_tid;
    bool corrupt;
};

static bool has_option(const struct dat_outline *outline, enum dat_id id)
{
    return outline->options & 1u << id;
}

/* Refuses the files whose events or times we cannot get right. libtracecmd applies the options
 * TIME_SHIFT, TSC2NSEC, OFFSET and DATE, except in these cases. */
static bool check_support(const struct dat_outline *outline, GError **error)
{
    static const char *const in_nanoseconds[] = {"local",    "global", "perf", "mono",
                                                 "mono_raw", "boot",   "tai",  NULL};

    if (outline->is_latency)
        return formats_fail(error, "latency sections (BUFFER_TEXT) are not supported: they hold a "
                                   "tracer's text, not events; `trace-cmd report` prints it");
    if (outline->other_clock)
        return formats_fail(error, "instances with different clocks (%s and %s) are not supported",
                            outline->clock, outline->other_clock);
    if (has_option(outline, DAT_TIME_SHIFT) && outline->instances > 0)
        return formats_fail(error, "TIME_SHIFT is not supported in a file with several instances");
    if (!g_strv_contains(in_nanoseconds, outline->clock) && !has_option(outline, DAT_TSC2NSEC))
        return formats_fail(error,
                            "the clock %s does not count nanoseconds, and the file has no TSC2NSEC "
                            "option; record with -C mono or --tsc2nsec",
                            outline->clock);
    return true;
}

static void describe_origin(const struct dat_outline *outline, struct origin *origin)
{
    g_auto(GStrv) uname = g_strsplit(outline->uname ? outline->uname : "", " ", 3);
    const char *clock = outline->clock;

    if (g_strv_length(uname) >= 2)
        g_strlcpy(origin->host, uname[1], sizeof origin->host);
    origin->has_wall_clock = has_option(outline, DAT_DATE);
    if (origin->has_wall_clock)
        clock = ORIGIN_WALL_CLOCK;
    else if (has_option(outline, DAT_TIME_SHIFT))
        clock = "TIME_SHIFT"; /* some clock of the virtual machine's host */
    g_strlcpy(origin->clock, clock, sizeof origin->clock);
}

static const struct named_function *add_function(struct dat_reader *reader, uint64_t address,
                                                 const char *name, const char *source)
{
    const struct named_function *function =
        function_table_intern(reader->importer->functions, fxt_string(name), fxt_string(source));

    g_hash_table_insert(reader->functions, GSIZE_TO_POINTER(address), (void *)function);
    return function;
}

/* The text of the next line of a printk table, or NULL. */
static char *next_printk_string(char **rest, uint64_t *address)
{
    char *line = strsep(rest, "\n");
    char *open = line ? strchr(line, '(') : NULL, *close = line ? strrchr(line, ')') : NULL;

    if (!open || !close || close < open)
        return NULL;
    *close = '\0';
    *address = g_ascii_strtoull(line, NULL, 16);
    return g_strcompress(open + 1);
}

static void read_exact_names(struct dat_reader *reader)
{
    g_autofree char *table = dat_outline_printk(&reader->outline);

    for (char *rest = table; rest;) {
        uint64_t address = 0, next = 0;
        g_autofree char *name = next_printk_string(&rest, &address);
        g_autofree char *source = next_printk_string(&rest, &next);

        if (name && next == address + 1)
            add_function(reader, address, name, source);
    }
}

static const struct named_function *function_at(struct dat_reader *reader, uint64_t address)
{
    const struct named_function *function =
        g_hash_table_lookup(reader->functions, GSIZE_TO_POINTER(address));

    if (function)
        return function;
    const char *symbol = tep_find_function(reader->tep, address);
    g_autofree char *number = g_strdup_printf("0x%" PRIx64, address);
    return add_function(reader, address, symbol ? symbol : number, NULL);
}

static struct graph_event find_graph_event(struct tep_handle *tep, const char *name)
{
    struct tep_event *event = tep_find_event_by_name(tep, "ftrace", name);

    if (!event)
        return (struct graph_event){0};
    return (struct graph_event){event, tep_find_field(event, "func"),
                                tep_find_field(event, "calltime"),
                                tep_find_field(event, "rettime")};
}

static bool read_call(struct dat_reader *reader, const struct graph_event *kind,
                      const struct tep_record *record, const struct import_context *context)
{
    uint64_t address, called = 0, returned = 0;

    if (!dat_read_number(kind->function, record, &address))
        return false;

    const struct named_function *function = function_at(reader, address);
    if (kind == &reader->entry) {
        importer_enter(reader->importer, context, address, function);
        return true;
    }
    /* These times are on a clock of their own, so only their difference is of use. */
    bool timed = dat_read_number(kind->call_time, record, &called) &&
                 dat_read_number(kind->return_time, record, &returned);
    importer_exit(reader->importer, context, address, timed ? function : NULL, returned - called);
    return true;
}

static bool read_other(struct dat_reader *reader, struct tep_event *event,
                       struct tep_record *record, const struct import_context *context)
{
    struct flat_event flat;

    g_string_chunk_clear(reader->texts);
    flat_event_start(&flat, event->system, event->name);
    if (!dat_read_fields(event, record, reader->texts, &flat))
        return false;
    importer_event(reader->importer, context, &flat);
    return true;
}

static void name_thread(struct dat_reader *reader, int tid)
{
    struct tasks *tasks = reader->importer->tasks;

    if (tid > 0 && tid != reader->named_tid && !tasks_has_name(tasks, (uint64_t)tid) &&
        tep_is_pid_registered(reader->tep, tid))
        tasks_name_thread(tasks, (uint64_t)tid,
                          fxt_string(tep_data_comm_from_pid(reader->tep, tid)));
    reader->named_tid = tid;
}

static bool read_record(struct dat_reader *reader, struct tep_record *record)
{
    struct import_context context = {.time = record->ts, .cpu = (unsigned)record->cpu};
    uint64_t tid;

    if (record->size < 4 || (unsigned)record->size > DAT_MAX_PAGE_BYTES)
        return false;
    if (record->missed_events)
        importer_lost(reader->importer, &context, (uint64_t)MAX(record->missed_events, 0));

    struct tep_event *event = tep_find_event_by_record(reader->tep, record);
    if (!event) {
        reader->unknown_events++;
        return true;
    }
    if (!reader->pid)
        reader->pid = tep_find_common_field(event, "common_pid");
    if (!dat_read_number(reader->pid, record, &tid))
        return false;
    context.thread.tid = (uint32_t)tid;
    name_thread(reader, (int)tid);
    if (event == reader->entry.event)
        return read_call(reader, &reader->entry, record, &context);
    if (event == reader->exit.event)
        return read_call(reader, &reader->exit, record, &context);
    return read_other(reader, event, record, &context);
}

/* libtracecmd maps the whole file, so without this the pages that have been read would stay
 * resident. */
static void release_mapped_pages(const struct dat_outline *outline)
{
    g_autofree char *maps = NULL;
    g_autofree char *descriptor = path_of_descriptor(outline->fd);
    g_autofree char *path = g_file_read_link(descriptor, NULL);

    if (!path || !g_file_get_contents("/proc/self/maps", &maps, NULL, NULL))
        return;
    for (char *rest = maps, *line; (line = strsep(&rest, "\n"));) {
        char *dash;
        uintptr_t start = strtoul(line, &dash, 16);

        if (g_strcmp0(strchr(line, '/'), path) == 0)
            madvise((void *)start, strtoul(dash + 1, NULL, 16) - start, MADV_DONTNEED);
    }
}

static int on_record(struct tracecmd_input *handle, struct tep_record *record, int cpu,
                     void *context)
{
    struct dat_reader *reader = context;

    (void)handle;
    (void)cpu;
    if (++reader->events % EVENTS_BETWEEN_RELEASES == 0)
        release_mapped_pages(&reader->outline);
    reader->corrupt = reader->corrupt || !read_record(reader, record);
    return reader->corrupt ? -1 : 0;
}

static bool read_instances(struct dat_reader *reader, struct tracecmd_input *top, GError **error)
{
    int count = 1 + tracecmd_buffer_instances(top), opened = 1;
    struct tracecmd_input **handles = g_new(struct tracecmd_input *, (size_t)count);

    handles[0] = top;
    while (opened < count && (handles[opened] = tracecmd_buffer_instance_handle(top, opened - 1)))
        opened++;
    if (opened == count)
        tracecmd_iterate_events_multi(handles, count, on_record, reader);
    for (int i = 1; i < opened; i++)
        tracecmd_close(handles[i]);
    g_free(handles);

    if (opened < count)
        return formats_fail(error, "libtracecmd cannot read the instance \"%s\"",
                            tracecmd_buffer_instance_name(top, opened - 1));
    if (reader->corrupt)
        return formats_fail(error, "the file is corrupt: event %" PRIu64 " does not fit its format",
                            reader->events);
    if (reader->unknown_events > 0)
        note_list_add(reader->importer->notes,
                      "left out events of types that the file does not describe (%" PRIu64 ")",
                      reader->unknown_events);
    return true;
}

static bool read_events(struct dat_reader *reader, struct tracecmd_input *top, GError **error)
{
    const struct dat_outline *outline = &reader->outline;

    reader->tep = tracecmd_get_tep(top);
    if (!dat_outline_check_pages(outline, (unsigned)tep_get_header_page_size(reader->tep), error))
        return false;
    if (tracecmd_init_data(top) < 0)
        return formats_fail(error, "libtracecmd cannot read its events");
    reader->entry = find_graph_event(reader->tep, "funcgraph_entry");
    reader->exit = find_graph_event(reader->tep, "funcgraph_exit");
    if (outline->writer && g_str_has_prefix(outline->writer, DAT_WRITER))
        read_exact_names(reader);
    describe_origin(outline, &reader->importer->origin);
    return read_instances(reader, top, error);
}

bool dat_read(const char *path, struct importer *importer, GError **error)
{
    struct dat_reader reader = {.importer = importer,
                                .functions = g_hash_table_new(NULL, NULL),
                                .texts = g_string_chunk_new(FLAT_TEXT_CHUNK_BYTES)};
    bool read = dat_outline_read(&reader.outline, path, error) &&
                check_support(&reader.outline, error) && dat_outline_expand(&reader.outline, error);

    if (read) {
        g_autofree char *expanded = path_of_descriptor(reader.outline.fd);
        struct tracecmd_input *top = tracecmd_open_head(expanded, TRACECMD_FL_LOAD_NO_PLUGINS);

        read = top ? read_events(&reader, top, error)
                   : formats_fail(error, "the file is corrupt: libtracecmd cannot read its tables");
        g_clear_pointer(&top, tracecmd_close);
    }
    dat_outline_clear(&reader.outline);
    g_hash_table_unref(reader.functions);
    g_string_chunk_free(reader.texts);
    return read;
}
