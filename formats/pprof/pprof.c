#include "formats/pprof/pprof.h"

#include <errno.h>
#include <unistd.h>
#include <zlib.h>

#include "analysis/util/protobuf.h"
#include "analysis/views/call_tree.h"
#include "analysis/views/corrected.h"
#include "analysis/views/function_names.h"
#include "base/hash.h"
#include "formats/util/note_list.h"
#include "fxt/file/output.h"

/* Field numbers, from pprof's profile.proto. */
enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE = 2,
    PROFILE_MAPPING = 3,
    PROFILE_LOCATION = 4,
    PROFILE_FUNCTION = 5,
    PROFILE_STRING = 6,
    PROFILE_TIME = 9,
    PROFILE_DURATION = 10,
    PROFILE_PERIOD_TYPE = 11,
    PROFILE_PERIOD = 12,
    PROFILE_DEFAULT_TYPE = 14,
};
enum { TYPE_NAME = 1, TYPE_UNIT = 2 };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES = 2, SAMPLE_LABEL = 3 };
enum { LABEL_KEY = 1, LABEL_TEXT = 2 };
enum { MAPPING_ID = 1, MAPPING_FILE = 5, MAPPING_HAS_FUNCTIONS = 7 };
enum { LOCATION_ID = 1, LOCATION_MAPPING = 2, LOCATION_LINE = 4 };
enum { LINE_FUNCTION = 1, LINE_NUMBER = 2 };
enum { FUNCTION_ID = 1, FUNCTION_NAME = 2, FUNCTION_FILE = 4 };

enum { THE_MAPPING = 1, FLUSH_BYTES = 64 * 1024 };

/* A location's id is FIRST_LOCATION plus the index of its function or frame. OTHER_LOCATION stands
 * for folded paths, or for a stack that is not known. */
enum { OTHER_LOCATION = 1, FIRST_LOCATION = 2 };

struct pprof_encoder {
    const struct profile *profile;
    gzFile file;
    GHashTable *strings, *functions;
    GByteArray *top, *message, *inner; /* the messages being built, from the outermost in */
    bool cut_stack;
    struct function_names *names;
};

static void flush(struct pprof_encoder *encoder)
{
    gzwrite(encoder->file, encoder->top->data, encoder->top->len);
    g_byte_array_set_size(encoder->top, 0);
}

static void end_message(struct pprof_encoder *encoder, unsigned field)
{
    protobuf_message(encoder->top, field, encoder->message);
    if (encoder->top->len >= FLUSH_BYTES)
        flush(encoder);
}

static uint64_t string_id(struct pprof_encoder *encoder, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text ? text : "", -1);
    void *id;

    if (!g_hash_table_lookup_extended(encoder->strings, valid, NULL, &id)) {
        id = GSIZE_TO_POINTER((size_t)g_hash_table_size(encoder->strings));
        protobuf_string(encoder->top, PROFILE_STRING, valid);
        g_hash_table_insert(encoder->strings, g_steal_pointer(&valid), id);
    }
    return GPOINTER_TO_SIZE(id);
}

static void add_value_type(struct pprof_encoder *encoder, unsigned field, const char *name,
                           const char *unit)
{
    protobuf_uint(encoder->message, TYPE_NAME, string_id(encoder, name));
    protobuf_uint(encoder->message, TYPE_UNIT, string_id(encoder, unit));
    end_message(encoder, field);
}

static void add_type(struct pprof_encoder *encoder, const char *name, const char *unit,
                     bool is_default)
{
    add_value_type(encoder, PROFILE_SAMPLE_TYPE, name, unit);
    if (is_default)
        protobuf_uint(encoder->top, PROFILE_DEFAULT_TYPE, string_id(encoder, name));
}

static guint hash_pair(const void *pair)
{
    return hash_32((uintptr_t)pair);
}

static uint64_t function_id(struct pprof_encoder *encoder, const struct profile_symbol *symbol)
{
    uint64_t name = string_id(encoder, profile_name(symbol->name));
    uint64_t file = string_id(encoder, symbol->file);
    void *key = GSIZE_TO_POINTER(name << 32 | file);
    size_t id = GPOINTER_TO_SIZE(g_hash_table_lookup(encoder->functions, key));

    if (id == 0) {
        id = g_hash_table_size(encoder->functions) + 1;
        g_hash_table_insert(encoder->functions, key, GSIZE_TO_POINTER(id));
        protobuf_uint(encoder->message, FUNCTION_ID, id);
        protobuf_uint(encoder->message, FUNCTION_NAME, name);
        protobuf_uint(encoder->message, FUNCTION_FILE, file);
        end_message(encoder, PROFILE_FUNCTION);
    }
    return id;
}

static void add_location(struct pprof_encoder *encoder, uint64_t id,
                         const struct profile_symbol *symbol)
{
    protobuf_uint(encoder->inner, LINE_FUNCTION, function_id(encoder, symbol));
    protobuf_uint(encoder->inner, LINE_NUMBER, symbol->line);
    protobuf_uint(encoder->message, LOCATION_ID, id);
    protobuf_uint(encoder->message, LOCATION_MAPPING, THE_MAPPING);
    protobuf_message(encoder->message, LOCATION_LINE, encoder->inner);
    end_message(encoder, PROFILE_LOCATION);
}

/* pprof joins functions of one name, whatever their files. */
static void add_named_location(struct pprof_encoder *encoder, uint32_t index,
                               struct profile_symbol symbol, const struct named_symbol *function)
{
    symbol.name = function->label;
    add_location(encoder, FIRST_LOCATION + (uint64_t)index, &symbol);
}

static void add_label(struct pprof_encoder *encoder, const char *key, const char *text)
{
    protobuf_uint(encoder->inner, LABEL_KEY, string_id(encoder, key));
    protobuf_uint(encoder->inner, LABEL_TEXT, string_id(encoder, profile_name(text)));
    protobuf_message(encoder->message, SAMPLE_LABEL, encoder->inner);
}

static void end_sample(struct pprof_encoder *encoder, const uint64_t *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        protobuf_varint(encoder->inner, values[i]);
    protobuf_message(encoder->message, SAMPLE_VALUES, encoder->inner);
    end_message(encoder, PROFILE_SAMPLE);
}

static void add_call_path(struct pprof_encoder *encoder, uint32_t index)
{
    for (unsigned depth = 0; index != PROFILE_NONE && depth < PPROF_MAX_DEPTH; depth++) {
        const struct profile_node *node = PROFILE_ROW(encoder->profile->nodes, node, index);

        protobuf_varint(encoder->inner, node->function == PROFILE_FOLDED
                                            ? OTHER_LOCATION
                                            : FIRST_LOCATION + (uint64_t)node->function);
        index = node->parent;
    }
    encoder->cut_stack |= index != PROFILE_NONE;
    protobuf_message(encoder->message, SAMPLE_LOCATIONS, encoder->inner);
}

static void add_time(struct pprof_encoder *encoder)
{
    const struct profile *profile = encoder->profile;
    g_autofree struct corrected *corrected = corrected_nodes(profile);

    add_type(encoder, "calls", "count", false);
    add_type(encoder, "raw_time", "nanoseconds", false);
    add_type(encoder, "time", "nanoseconds", true);
    add_location(encoder, OTHER_LOCATION, &(struct profile_symbol){.name = CALL_TREE_FOLDED_NAME});
    for (guint i = 0; i < profile->functions->len; i++)
        add_named_location(encoder, i, PROFILE_ROW(profile->functions, function, i)->symbol,
                           encoder->names->of_function[i]);
    for (guint i = 0; i < profile->nodes->len; i++) {
        const struct profile_node *node = PROFILE_ROW(profile->nodes, node, i);
        const uint64_t values[] = {node->calls, node->self_ns, corrected[i].self_ns};

        add_call_path(encoder, i);
        end_sample(encoder, values, G_N_ELEMENTS(values));
    }
}

static void add_frames(struct pprof_encoder *encoder)
{
    const GArray *frames = encoder->profile->frames;

    add_location(encoder, OTHER_LOCATION, &(struct profile_symbol){0});
    for (guint i = 0; i < frames->len; i++)
        add_named_location(encoder, i, PROFILE_ROW(frames, frame, i)->symbol,
                           encoder->names->of_frame[i]);
}

static void add_stack(struct pprof_encoder *encoder, uint32_t frame)
{
    if (frame == PROFILE_NONE)
        protobuf_varint(encoder->inner, OTHER_LOCATION);
    for (unsigned depth = 0; frame != PROFILE_NONE && depth < PPROF_MAX_DEPTH; depth++) {
        protobuf_varint(encoder->inner, FIRST_LOCATION + (uint64_t)frame);
        frame = PROFILE_ROW(encoder->profile->frames, frame, frame)->caller;
    }
    encoder->cut_stack |= frame != PROFILE_NONE;
    protobuf_message(encoder->message, SAMPLE_LOCATIONS, encoder->inner);
}

static void add_locks(struct pprof_encoder *encoder)
{
    const struct profile *profile = encoder->profile;

    add_type(encoder, "other_waits", "count", false);
    add_type(encoder, "other_delay", "nanoseconds", false);
    add_type(encoder, "contentions", "count", false);
    add_type(encoder, "delay", "nanoseconds", true);
    add_frames(encoder);
    for (guint i = 0; i < profile->waits->len; i++) {
        const struct profile_wait *wait = PROFILE_ROW(profile->waits, wait, i);
        uint64_t values[4] = {0};

        values[wait->contention ? 2 : 0] = wait->waits;
        values[wait->contention ? 3 : 1] = wait->wait_ns;
        add_stack(encoder, wait->waiter);
        add_label(encoder, "lock", wait->object);
        add_label(encoder, "function", wait->function);
        if (wait->holder != PROFILE_NONE)
            add_label(encoder, "holder",
                      PROFILE_ROW(profile->frames, frame, wait->holder)->symbol.name);
        end_sample(encoder, values, G_N_ELEMENTS(values));
    }
}

static void add_heap(struct pprof_encoder *encoder)
{
    const GArray *allocations = encoder->profile->allocations;

    add_type(encoder, "peak_objects", "count", false);
    add_type(encoder, "peak_space", "bytes", false);
    add_type(encoder, "inuse_objects", "count", false);
    add_type(encoder, "inuse_space", "bytes", false);
    add_type(encoder, "alloc_objects", "count", false);
    add_type(encoder, "alloc_space", "bytes", true);
    add_frames(encoder);
    for (guint i = 0; i < allocations->len; i++) {
        const struct profile_allocation *row = PROFILE_ROW(allocations, allocation, i);
        const uint64_t values[] = {row->peak_blocks,  row->peak_bytes,  row->leaked_blocks,
                                   row->leaked_bytes, row->allocations, row->bytes};

        add_stack(encoder, row->stack);
        end_sample(encoder, values, G_N_ELEMENTS(values));
    }
}

static void add_cpu(struct pprof_encoder *encoder)
{
    const struct profile *profile = encoder->profile;

    add_type(encoder, "samples", "count", false);
    add_type(encoder, "cpu", "nanoseconds", true);
    add_value_type(encoder, PROFILE_PERIOD_TYPE, "cpu", "nanoseconds");
    protobuf_uint(encoder->top, PROFILE_PERIOD, profile->run.sample_period_ns);
    add_frames(encoder);
    for (guint i = 0; i < profile->samples->len; i++) {
        const struct profile_sample *row = PROFILE_ROW(profile->samples, sample, i);
        const uint64_t values[] = {row->samples, row->cpu_ns};

        add_stack(encoder, row->stack);
        end_sample(encoder, values, G_N_ELEMENTS(values));
    }
}

/* One mapping, marked as having its names, keeps pprof from looking for binaries. */
static void add_run(struct pprof_encoder *encoder)
{
    const struct profile_run *run = &encoder->profile->run;
    g_autofree char *program =
        run->command ? g_strndup(run->command, strcspn(run->command, " ")) : NULL;

    string_id(encoder, "");
    protobuf_uint(encoder->message, MAPPING_ID, THE_MAPPING);
    protobuf_uint(encoder->message, MAPPING_FILE, string_id(encoder, program));
    protobuf_uint(encoder->message, MAPPING_HAS_FUNCTIONS, true);
    end_message(encoder, PROFILE_MAPPING);
    protobuf_uint(encoder->top, PROFILE_TIME, run->wall_clock[0].realtime_ns);
    protobuf_uint(encoder->top, PROFILE_DURATION, MAX(run->end_ns, run->start_ns) - run->start_ns);
}

static const struct {
    const char *name, *rows;
    size_t table;
    void (*add)(struct pprof_encoder *encoder);
} kinds[] = {
    [PPROF_TIME] = {"time", "calls", offsetof(struct profile, nodes), add_time},
    [PPROF_LOCK] = {"lock", "waits", offsetof(struct profile, waits), add_locks},
    [PPROF_HEAP] = {"heap", "allocations", offsetof(struct profile, allocations), add_heap},
    [PPROF_CPU] = {"cpu", "samples", offsetof(struct profile, samples), add_cpu},
};

static bool encode(const struct profile *profile, enum pprof_kind kind, gzFile file,
                   GPtrArray *notes)
{
    g_autoptr(GHashTable) strings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) functions = g_hash_table_new(hash_pair, NULL);
    g_autoptr(GByteArray) top = g_byte_array_new();
    g_autoptr(GByteArray) message = g_byte_array_new();
    g_autoptr(GByteArray) inner = g_byte_array_new();
    struct pprof_encoder encoder = {
        profile, file, strings, functions, top, message, inner, false, function_names_new(profile)};

    add_run(&encoder);
    kinds[kind].add(&encoder);
    flush(&encoder);
    function_names_free(encoder.names);
    if (kind == PPROF_HEAP && profile->run.heap_sample_bytes)
        note_list_add(notes, "the heap's figures are estimates, from a sample of its blocks");
    if (kind == PPROF_CPU && profile->run.samples_omit_kernel)
        note_list_add(notes, "time in the kernel was not sampled");
    if (encoder.cut_stack)
        note_list_add(notes, "stacks were cut to their innermost %d frames", PPROF_MAX_DEPTH);
    return gzflush(file, Z_FINISH) == Z_OK;
}

bool pprof_write(const struct profile *profile, enum pprof_kind kind, const char *path,
                 GPtrArray *notes, GError **error)
{
    if (G_STRUCT_MEMBER(GArray *, profile, kinds[kind].table)->len == 0)
        return formats_fail(error, "the trace has no %s, and so no %s profile", kinds[kind].rows,
                            kinds[kind].name);

    struct fxt_output *output = fxt_output_open_verbatim(path, error);
    if (!output)
        return false;
    gzFile file = gzdopen(dup(fxt_output_fd(output)), "wb1");
    bool written =
        (file && encode(profile, kind, file, notes)) || formats_fail_to_write(error, errno);
    gzclose(file);
    if (!written) {
        fxt_output_discard(output);
        return false;
    }
    note_list_add(notes,
                  "pprof holds no timeline, and one profile to a file: this is the %s profile",
                  kinds[kind].name);
    return fxt_output_commit(output, error);
}
