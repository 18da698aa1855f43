#include "analysis/perfetto/heap_graph.h"

#include "analysis/profile/profile_builder.h"
#include "analysis/util/protobuf.h"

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

/* Perfetto expects a sample to count from the start of the run and never to shrink. For the peak we
 * know only what was live, so that sample claims that nothing else had been allocated. */
static void add_sample(struct heap_graph *graph, const struct profile_allocation *site,
                       bool at_peak)
{
    uint64_t bytes = site->peak_bytes, blocks = site->peak_blocks, freed = 0, frees = 0;
    if (!at_peak) {
        /* Blocks inherited over fork can be live without having been allocated here. */
        bytes = MAX(MAX(site->bytes, bytes), site->leaked_bytes);
        blocks = MAX(MAX(site->allocations, blocks), site->leaked_blocks);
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

/* Returns, for each frame, the frame that stands for it in `joined`. Lines are dropped, because
 * Perfetto does not show them. A very deep stack keeps its outer frames and its innermost. */
static GArray *join_frames(const struct profile *profile, const struct profile *joined,
                           struct profile_builder *builder)
{
    GArray *joined_frames = g_array_new(FALSE, FALSE, sizeof(struct joined_frame));
    for (unsigned i = 0; i < profile->frames->len; i++) {
        const struct profile_frame *frame = PROFILE_ROW(profile->frames, frame, i);
        struct joined_frame joined_frame = {PROFILE_NONE, 0};
        if (frame->caller != PROFILE_NONE)
            joined_frame = g_array_index(joined_frames, struct joined_frame, frame->caller);
        if (joined_frame.depth == MAX_GRAPH_FRAMES)
            joined_frame.frame = PROFILE_ROW(joined->frames, frame, joined_frame.frame)->caller;
        else
            joined_frame.depth++;
        struct profile_frame plain = {
            .caller = joined_frame.frame,
            .symbol = {frame->symbol.name, NULL, 0, frame->symbol.module, frame->symbol.address}};
        joined_frame.frame = profile_builder_frame(builder, &plain);
        g_array_append_val(joined_frames, joined_frame);
    }
    return joined_frames;
}

/* Returns a profile of the heap alone, in which a process has one row for each stack that Perfetto
 * can tell apart. Perfetto would take a second row for a later sample of the first. */
static struct profile *join_sites(const struct profile *profile)
{
    struct profile *joined = profile_new();
    joined->run.start_ns = profile->run.start_ns;
    g_array_append_vals(joined->modules, profile->modules->data, profile->modules->len);
    struct profile_builder *builder = profile_builder_new(joined);
    g_autoptr(GArray) joined_frames = join_frames(profile, joined, builder);
    for (unsigned i = 0; i < profile->allocations->len; i++) {
        struct profile_allocation site = *PROFILE_ROW(profile->allocations, allocation, i);
        if (site.stack != PROFILE_NONE)
            site.stack = g_array_index(joined_frames, struct joined_frame, site.stack).frame;
        profile_builder_add(builder, SCHEMA_ALLOCATIONS, &site);
    }
    profile_builder_free(builder);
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
    fxt_write(writer, &(struct fxt_record){
                          .kind = FXT_BLOB,
                          .name = fxt_string(HEAP_GRAPH_BLOB_NAME),
                          .blob = {.type = FXT_BLOB_PERFETTO, .payload = {trace->data, trace->len}},
                      });
}
