#include "analysis/perfetto/heap_graph.h"

#include <zlib.h>

#include "analysis/profile/profile_builder.h"
#include "analysis/util/protobuf.h"
#include "analysis/views/function_names.h"

/* Field numbers, by message. */
enum { TRACE_PACKET = 1 };
enum {
    PACKET_CLOCKS = 6,
    PACKET_TIMESTAMP = 8,
    PACKET_SEQUENCE = 10,
    PACKET_INTERNED = 12,
    PACKET_FLAGS = 13,
    PACKET_PROFILE = 37,
};
enum { CLOCKS_CLOCK = 1, CLOCK_ID = 1, CLOCK_TIME = 2 };
enum {
    INTERNED_NAMES = 5,
    INTERNED_FRAMES = 6,
    INTERNED_STACKS = 7,
    INTERNED_BUILD_IDS = 16,
    INTERNED_PATHS = 17,
    INTERNED_MAPPINGS = 19,
};
enum { ENTRY_ID = 1, STRING_TEXT = 2, MAPPING_BUILD_ID = 2, MAPPING_PATH = 7, STACK_FRAME = 2 };
enum { FRAME_NAME = 2, FRAME_MAPPING = 3, FRAME_ADDRESS = 4 };
enum { PROFILE_DUMP = 5, PROFILE_INDEX = 7 };
enum { DUMP_PID = 1, DUMP_SAMPLE = 2, DUMP_TIMESTAMP = 9, DUMP_HEAP_NAME = 11 };
enum {
    SAMPLE_STACK = 1,
    SAMPLE_ALLOCATED = 2,
    SAMPLE_FREED = 3,
    SAMPLE_ALLOCATIONS = 5,
    SAMPLE_FREES = 6,
};

enum { SEQUENCE = 1, FLAG_STATE_CLEARED = 1, MAX_GRAPH_FRAMES = 250 };

#define PEAK_FRAME_NAME "[at the peak]"

/* Frames, their names, stacks and mappings are known to Perfetto by their index plus two, which
 * makes PROFILE_NONE the id 1: the unknown one. */
static uint32_t id_of(uint32_t index)
{
    return index + 2;
}

struct joined_frame {
    uint32_t frame, depth;
};

struct heap_graph {
    const struct profile *profile;
    GByteArray *trace;
    GByteArray *packet, *part, *entry, *item; /* scratch, from the outside in */
    uint64_t dumps;
};

static void finish_packet(struct heap_graph *graph, unsigned field)
{
    protobuf_uint(graph->packet, PACKET_SEQUENCE, SEQUENCE);
    protobuf_message(graph->packet, field, graph->part);
    protobuf_message(graph->trace, TRACE_PACKET, graph->packet);
}

/* Declares Perfetto's monotonic, coarse monotonic and boot clocks equal, so no time is shifted. */
static void add_clocks(struct heap_graph *graph)
{
    static const unsigned clocks[] = {3, 4, 6};
    for (unsigned i = 0; i < G_N_ELEMENTS(clocks); i++) {
        protobuf_uint(graph->entry, CLOCK_ID, clocks[i]);
        protobuf_uint(graph->entry, CLOCK_TIME, graph->profile->run.start_ns);
        protobuf_message(graph->part, CLOCKS_CLOCK, graph->entry);
    }
    finish_packet(graph, PACKET_CLOCKS);
}

static void intern_string(struct heap_graph *graph, unsigned table, uint32_t id, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text ? text : "", -1);
    protobuf_uint(graph->entry, ENTRY_ID, id);
    protobuf_string(graph->entry, STRING_TEXT, valid);
    protobuf_message(graph->part, table, graph->entry);
}

static void intern_build_id(struct heap_graph *graph, uint32_t id, const char *hex)
{
    for (; hex && g_ascii_isxdigit(hex[0]) && g_ascii_isxdigit(hex[1]); hex += 2) {
        uint8_t byte = (uint8_t)(g_ascii_xdigit_value(hex[0]) << 4 | g_ascii_xdigit_value(hex[1]));
        g_byte_array_append(graph->item, &byte, 1);
    }
    protobuf_uint(graph->entry, ENTRY_ID, id);
    protobuf_message(graph->entry, STRING_TEXT, graph->item);
    protobuf_message(graph->part, INTERNED_BUILD_IDS, graph->entry);
}

static void intern_mapping(struct heap_graph *graph, uint32_t index,
                           const struct profile_module *module)
{
    const char *path = module->path ? module->path : "unknown";
    intern_build_id(graph, id_of(index), module->build_id);
    /* Perfetto adds the leading slash itself. */
    intern_string(graph, INTERNED_PATHS, id_of(index), path + (path[0] == '/'));
    protobuf_uint(graph->entry, ENTRY_ID, id_of(index));
    protobuf_uint(graph->entry, MAPPING_BUILD_ID, id_of(index));
    protobuf_uint(graph->entry, MAPPING_PATH, id_of(index));
    protobuf_message(graph->part, INTERNED_MAPPINGS, graph->entry);
}

static void intern_frame(struct heap_graph *graph, uint32_t index,
                         const struct profile_symbol *symbol)
{
    intern_string(graph, INTERNED_NAMES, id_of(index), profile_name(symbol->name));
    protobuf_uint(graph->entry, ENTRY_ID, id_of(index));
    protobuf_uint(graph->entry, FRAME_NAME, id_of(index));
    protobuf_uint(graph->entry, FRAME_MAPPING, id_of(symbol->module));
    protobuf_uint(graph->entry, FRAME_ADDRESS, symbol->address);
    protobuf_message(graph->part, INTERNED_FRAMES, graph->entry);
}

/* `has_frame` says, for each id, whether that frame has been interned. */
static void intern_stack(struct heap_graph *graph, uint32_t stack, bool *has_frame)
{
    static const struct profile_frame unknown = {PROFILE_NONE, .symbol.module = PROFILE_NONE};
    uint32_t ids[MAX_GRAPH_FRAMES], index = stack;
    unsigned depth = 0;
    do {
        const struct profile_frame *frame =
            index == PROFILE_NONE ? &unknown : PROFILE_ROW(graph->profile->frames, frame, index);
        if (!has_frame[id_of(index)])
            intern_frame(graph, index, &frame->symbol);
        has_frame[id_of(index)] = true;
        ids[depth++] = id_of(index);
        index = frame->caller;
    } while (index != PROFILE_NONE);

    protobuf_uint(graph->entry, ENTRY_ID, id_of(stack));
    while (depth > 0)
        protobuf_uint(graph->entry, STACK_FRAME, ids[--depth]);
    protobuf_message(graph->part, INTERNED_STACKS, graph->entry);
}

static void add_interned(struct heap_graph *graph)
{
    const struct profile *profile = graph->profile;
    intern_mapping(graph, PROFILE_NONE, &(struct profile_module){0});
    for (unsigned i = 0; i < profile->modules->len; i++)
        intern_mapping(graph, i, PROFILE_ROW(profile->modules, module, i));

    bool *has_frame = g_new0(bool, id_of(profile->frames->len));
    bool *has_stack = g_new0(bool, id_of(profile->frames->len));
    for (unsigned i = 0; i < profile->allocations->len; i++) {
        uint32_t stack = PROFILE_ROW(profile->allocations, allocation, i)->stack;
        if (!has_stack[id_of(stack)])
            intern_stack(graph, stack, has_frame);
        has_stack[id_of(stack)] = true;
    }
    protobuf_uint(graph->packet, PACKET_TIMESTAMP, profile->run.start_ns);
    protobuf_uint(graph->packet, PACKET_FLAGS, FLAG_STATE_CLEARED);
    finish_packet(graph, PACKET_INTERNED);
    g_free(has_frame);
    g_free(has_stack);
}

/* Perfetto expects a sample to count from the start of the run and never to shrink. A site is
 * either one of the peak, which the end frees, or one that only the end has. */
static void add_sample(struct heap_graph *graph, const struct profile_allocation *site,
                       bool at_peak)
{
    uint64_t bytes = site->peak_bytes, blocks = site->peak_blocks, freed = 0, frees = 0;
    if (!at_peak) {
        bytes += MAX(site->bytes, site->leaked_bytes);
        blocks += MAX(site->allocations, site->leaked_blocks);
        freed = bytes - site->leaked_bytes;
        frees = blocks - site->leaked_blocks;
    }
    if (blocks == 0)
        return;
    protobuf_uint(graph->item, SAMPLE_STACK, id_of(site->stack));
    protobuf_uint(graph->item, SAMPLE_ALLOCATED, bytes);
    protobuf_uint(graph->item, SAMPLE_FREED, freed);
    protobuf_uint(graph->item, SAMPLE_ALLOCATIONS, blocks);
    protobuf_uint(graph->item, SAMPLE_FREES, frees);
    protobuf_message(graph->entry, DUMP_SAMPLE, graph->item);
}

static void add_dump(struct heap_graph *graph, uint64_t pid, const GPtrArray *sites, uint64_t time,
                     bool at_peak)
{
    protobuf_uint(graph->entry, DUMP_PID, pid);
    protobuf_uint(graph->entry, DUMP_TIMESTAMP, time);
    protobuf_string(graph->entry, DUMP_HEAP_NAME, "libc.malloc");
    for (unsigned i = 0; i < sites->len; i++)
        add_sample(graph, sites->pdata[i], at_peak);
    protobuf_message(graph->part, PROFILE_DUMP, graph->entry);
    protobuf_uint(graph->part, PROFILE_INDEX, graph->dumps++);
    protobuf_uint(graph->packet, PACKET_TIMESTAMP, graph->profile->run.start_ns);
    finish_packet(graph, PACKET_PROFILE);
}

/* The stacks of the peak, or those of the end. */
struct stack_set {
    const struct profile *profile, *joined;
    struct profile_builder *builder;
    const struct function_names *names;
    struct joined_frame root;    /* what lies outside each stack */
    struct joined_frame *frames; /* by the profile's frames; a depth of 0 if not yet joined */
};

/* Lines are dropped, because Perfetto does not show them. A very deep stack keeps its outer frames
 * and its innermost. */
static struct joined_frame join_frame(const struct stack_set *set, struct joined_frame caller,
                                      uint32_t index)
{
    const struct profile_symbol *symbol = &PROFILE_ROW(set->profile->frames, frame, index)->symbol;
    if (caller.depth == MAX_GRAPH_FRAMES)
        caller.frame = PROFILE_ROW(set->joined->frames, frame, caller.frame)->caller;
    const struct profile_frame plain = {
        .caller = caller.frame,
        .symbol = {set->names->of_frame[index]->label, NULL, 0, symbol->module, symbol->address}};
    return (struct joined_frame){profile_builder_frame(set->builder, &plain),
                                 MIN(caller.depth + 1, MAX_GRAPH_FRAMES)};
}

static uint32_t join_stack(const struct stack_set *set, uint32_t stack)
{
    g_autoptr(GArray) path = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (; stack != PROFILE_NONE && set->frames[stack].depth == 0;
         stack = PROFILE_ROW(set->profile->frames, frame, stack)->caller)
        g_array_append_val(path, stack);
    struct joined_frame joined = stack == PROFILE_NONE ? set->root : set->frames[stack];
    for (unsigned i = path->len; i-- > 0;) {
        const uint32_t index = g_array_index(path, uint32_t, i);
        joined = set->frames[index] = join_frame(set, joined, index);
    }
    return joined.frame;
}

static void add_sites(struct stack_set set, bool at_peak)
{
    set.frames = g_new0(struct joined_frame, set.profile->frames->len);
    for (unsigned i = 0; i < set.profile->allocations->len; i++) {
        struct profile_allocation site = *PROFILE_ROW(set.profile->allocations, allocation, i);
        if (at_peak && site.peak_blocks == 0)
            continue;
        if (at_peak)
            site.allocations = site.bytes = site.leaked_blocks = site.leaked_bytes = 0;
        else
            site.peak_blocks = site.peak_bytes = 0;
        site.stack = join_stack(&set, site.stack);
        profile_builder_add(set.builder, SCHEMA_ALLOCATIONS, &site);
    }
    g_free(set.frames);
}

/* Returns a profile of the heap alone, in which a process has one row for each stack that Perfetto
 * can tell apart. Perfetto would take a second row for a later sample of the first. */
static struct profile *join_sites(const struct profile *profile)
{
    static const struct profile_frame peak = {PROFILE_NONE,
                                              {PEAK_FRAME_NAME, .module = PROFILE_NONE}};
    struct profile *joined = profile_new();
    joined->run.start_ns = profile->run.start_ns;
    g_array_append_vals(joined->modules, profile->modules->data, profile->modules->len);
    struct function_names *names = function_names_new(profile);
    struct stack_set set = {profile, joined, profile_builder_new(joined), names, {PROFILE_NONE, 0}};
    add_sites(set, false);
    set.root = (struct joined_frame){profile_builder_frame(set.builder, &peak), 1};
    add_sites(set, true);
    profile_builder_free(set.builder);
    function_names_free(names);
    return joined;
}

static GHashTable *sites_by_pid(const struct profile *profile)
{
    GHashTable *by_pid =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    for (unsigned i = 0; i < profile->allocations->len; i++) {
        struct profile_allocation *site = PROFILE_ROW(profile->allocations, allocation, i);
        GPtrArray *sites = g_hash_table_lookup(by_pid, &site->pid);
        if (!sites) {
            sites = g_ptr_array_new();
            g_hash_table_insert(by_pid, &site->pid, sites);
        }
        g_ptr_array_add(sites, site);
    }
    return by_pid;
}

uint32_t heap_graph_checksum(uint32_t checksum, struct fxt_bytes bytes)
{
    return (uint32_t)crc32_z(checksum, bytes.data, bytes.size);
}

static void write_blobs(struct fxt_bytes graph, struct fxt_writer *writer)
{
    const uint32_t checksum = heap_graph_checksum(0, graph), stored = GUINT32_TO_LE(checksum);
    struct fxt_record blob = {.kind = FXT_BLOB,
                              .name = fxt_string(HEAP_GRAPH_BLOB_NAME),
                              .blob = {.type = FXT_BLOB_DATA, .payload = {&stored, sizeof stored}}};
    fxt_write(writer, &blob);
    blob.blob.type = FXT_BLOB_PERFETTO;
    blob.blob.payload = graph;
    fxt_write(writer, &blob);
}

void heap_graph_write(const struct profile *profile, struct fxt_writer *writer)
{
    if (profile->processes->len == 0 || profile->allocations->len == 0)
        return;
    g_autoptr(GByteArray) trace = g_byte_array_new(), packet = g_byte_array_new(),
                          part = g_byte_array_new(), entry = g_byte_array_new(),
                          item = g_byte_array_new();
    struct profile *joined = join_sites(profile);
    struct heap_graph graph = {joined, trace, packet, part, entry, item, 0};
    add_clocks(&graph);
    add_interned(&graph);

    g_autoptr(GHashTable) by_pid = sites_by_pid(joined);
    for (unsigned i = 0; i < profile->processes->len; i++) {
        const struct profile_process *process = PROFILE_ROW(profile->processes, process, i);
        const GPtrArray *sites = g_hash_table_lookup(by_pid, &process->pid);
        if (!sites)
            continue;
        add_dump(&graph, process->pid, sites, process->peak_ns, true);
        add_dump(&graph, process->pid, sites, MAX(process->end_ns, process->peak_ns + 1), false);
        g_hash_table_remove(by_pid, &process->pid); /* a pid may be listed again after exec */
    }
    profile_free(joined);
    write_blobs((struct fxt_bytes){trace->data, trace->len}, writer);
}
