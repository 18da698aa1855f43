#include "analysis/perfetto/heap_graph.h"

#include "analysis/perfetto/packets.h"
#include "analysis/perfetto/perfetto_data.h"
#include "analysis/perfetto/stack_joiner.h"

/* Field numbers, by message. */
enum { PACKET_PROFILE = 37 };
enum { PROFILE_DUMP = 5, PROFILE_INDEX = 7 };
enum { DUMP_PID = 1, DUMP_SAMPLE = 2, DUMP_TIMESTAMP = 9, DUMP_HEAP_NAME = 11 };
enum {
    SAMPLE_STACK = 1,
    SAMPLE_ALLOCATED = 2,
    SAMPLE_FREED = 3,
    SAMPLE_ALLOCATIONS = 5,
    SAMPLE_FREES = 6,
};

#define PEAK_FRAME_NAME "[at the peak]"

struct heap_graph {
    struct packet_writer out;
    uint64_t start_ns, dumps;
};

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
    protobuf_uint(graph->out.item, SAMPLE_STACK, packet_id_of(site->stack));
    protobuf_uint(graph->out.item, SAMPLE_ALLOCATED, bytes);
    protobuf_uint(graph->out.item, SAMPLE_FREED, freed);
    protobuf_uint(graph->out.item, SAMPLE_ALLOCATIONS, blocks);
    protobuf_uint(graph->out.item, SAMPLE_FREES, frees);
    protobuf_message(graph->out.entry, DUMP_SAMPLE, graph->out.item);
}

static void add_dump(struct heap_graph *graph, uint64_t pid, const GPtrArray *sites, uint64_t time,
                     bool at_peak)
{
    protobuf_uint(graph->out.entry, DUMP_PID, pid);
    protobuf_uint(graph->out.entry, DUMP_TIMESTAMP, time);
    protobuf_string(graph->out.entry, DUMP_HEAP_NAME, "libc.malloc");
    for (unsigned i = 0; i < sites->len; i++)
        add_sample(graph, sites->pdata[i], at_peak);
    protobuf_message(graph->out.part, PROFILE_DUMP, graph->out.entry);
    protobuf_uint(graph->out.part, PROFILE_INDEX, graph->dumps++);
    protobuf_uint(graph->out.packet, PACKET_TIMESTAMP, graph->start_ns);
    packet_writer_add(&graph->out, PACKET_PROFILE);
}

/* A process gets one row for each stack that Perfetto can tell apart. Perfetto would take a second
 * row for a later sample of the first. */
static void add_sites(struct stack_joiner *joiner, bool at_peak)
{
    for (unsigned i = 0; i < joiner->profile->allocations->len; i++) {
        struct profile_allocation site = *PROFILE_ROW(joiner->profile->allocations, allocation, i);
        if (at_peak && site.peak_blocks == 0)
            continue;
        if (at_peak)
            site.allocations = site.bytes = site.leaked_blocks = site.leaked_bytes = 0;
        else
            site.peak_blocks = site.peak_bytes = 0;
        site.stack = stack_joiner_add(joiner, site.stack);
        profile_builder_add(joiner->builder, SCHEMA_ALLOCATIONS, &site);
    }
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
    struct stack_joiner joiner = stack_joiner_new(profile, true);
    add_sites(&joiner, false);
    stack_joiner_set_root(&joiner, PEAK_FRAME_NAME);
    add_sites(&joiner, true);
    const struct profile *joined = joiner.joined;
    g_autofree uint32_t *stacks = g_new(uint32_t, joined->allocations->len);
    for (unsigned i = 0; i < joined->allocations->len; i++)
        stacks[i] = PROFILE_ROW(joined->allocations, allocation, i)->stack;
    struct heap_graph graph = {
        packet_writer_start(SEQUENCE_OF_HEAP, joined, stacks, joined->allocations->len),
        profile->run.start_ns, 0};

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
    stack_joiner_clear(&joiner);
    packet_writer_finish(&graph.out, HEAP_GRAPH_BLOB_NAME, writer);
}
