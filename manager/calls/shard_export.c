#include "manager/calls/shard_export.h"

#include "analysis/profile/profile_builder.h"
#include "analysis/util/pair_index.h"

/* A call that moved between shards while open has its children counted in one and itself in the
 * other, so a self time can be negative in one shard. Unsigned sums come right in the end. */
static uint64_t self_time(const struct node *node)
{
    return node->total_ns - node->children_ns;
}

/* Returns the profile's row for each function id. */
static uint32_t *export_functions(const struct profile_shard *shard,
                                  struct profile_builder *builder)
{
    const guint count = shard->stats_by_function->len;
    g_autofree struct profile_function *sums = g_new0(struct profile_function, count);
    uint32_t *rows = g_new(uint32_t, count);

    for (guint i = 0; i < shard->nodes->len; i++) {
        const struct node *node = shard->nodes->pdata[i];
        struct profile_function *sum = &sums[node->stats->function->id];
        sum->calls += node->calls;
        sum->self_ns += self_time(node);
        sum->stall_self_ns += node->stall_ns;
    }
    for (guint id = 0; id < count; id++) {
        const struct function_stats *stats = shard->stats_by_function->pdata[id];
        struct profile_function *sum = &sums[id];
        if (!stats)
            continue;
        sum->symbol = stats->function->symbol;
        sum->total_ns = stats->total_ns;
        sum->min_ns = sum->calls ? stats->min_ns : 0;
        sum->max_ns = stats->slowest[0].duration;
        sum->durations = stats->durations;
        sum->outermost_calls = stats->outermost_calls;
        sum->nested_calls = stats->nested_calls;
        sum->stall_total_ns = stats->stall_total_ns;
        sum->inherited_ns = stats->inherited_ns;
        memcpy(sum->off_cpu_ns, stats->off_cpu_ns, sizeof sum->off_cpu_ns);
        rows[id] = profile_builder_add(builder, SCHEMA_FUNCTIONS, sum);
    }
    return rows;
}

static uint32_t row_of(const struct function_stats *stats, const uint32_t *function_rows)
{
    return stats->function ? function_rows[stats->function->id] : PROFILE_NONE;
}

/* Several shards may add to one row, and so may functions that the profile does not tell apart. */
struct tree_export {
    struct profile *profile;
    GHashTable *edges, *nodes;
};

static void export_edge(const struct tree_export *export, const struct node *node, uint32_t caller,
                        uint32_t callee)
{
    GArray *edges = export->profile->edges;
    const uint32_t number = pair_index_row(export->edges, edges, caller, callee,
                                           &(struct profile_edge){caller, callee});
    struct profile_edge *row = PROFILE_ROW(edges, edge, number);

    row->calls += node->calls;
    row->total_ns += node->total_ns;
}

static void export_node(const struct tree_export *export, struct node *node, uint32_t function)
{
    GArray *nodes = export->profile->nodes;
    const uint32_t parent = node->parent->row;

    node->row = pair_index_row(export->nodes, nodes, parent, function,
                               &(struct profile_node){parent, function});
    struct profile_node *row = PROFILE_ROW(nodes, node, node->row);
    row->calls += node->calls;
    row->total_ns += node->total_ns;
    row->self_ns += self_time(node);
    row->stall_self_ns += node->stall_ns;
}

static void export_tree(const struct tree_export *export, struct profile_shard *shard,
                        const uint32_t *function_rows)
{
    shard->root.row = PROFILE_NONE;
    for (guint i = 0; i < shard->nodes->len; i++) {
        struct node *node = shard->nodes->pdata[i];
        const uint32_t function = row_of(node->stats, function_rows);
        export_edge(export, node, row_of(node->parent->stats, function_rows), function);
        if (!node->is_folded)
            export_node(export, node, function);
    }
}

static void add_folded_node(struct profile *profile, uint32_t parent, uint64_t ns)
{
    struct profile_node folded = {parent, PROFILE_FOLDED, .total_ns = ns, .self_ns = ns};

    if ((int64_t)ns > 0)
        g_array_append_val(profile->nodes, folded);
}

/* The time of a node's children, less that of its children in the tree, was spent in folded
 * paths. */
static void add_folded_time(struct profile *profile, uint64_t outermost_ns)
{
    const guint count = profile->nodes->len;
    g_autofree uint64_t *in_tree = g_new0(uint64_t, count + 1);

    for (guint i = 0; i < count; i++) {
        const struct profile_node *node = PROFILE_ROW(profile->nodes, node, i);
        in_tree[node->parent == PROFILE_NONE ? count : node->parent] += node->total_ns;
    }
    for (guint i = 0; i < count; i++) {
        struct profile_node *node = PROFILE_ROW(profile->nodes, node, i);
        if (node->self_ns > node->total_ns)
            node->self_ns = 0;
        add_folded_node(profile, i, node->total_ns - node->self_ns - in_tree[i]);
    }
    add_folded_node(profile, PROFILE_NONE, outermost_ns - in_tree[count]);
}

void shard_pool_export(struct shard_pool *shards, struct profile *profile)
{
    struct profile_builder *builder = profile_builder_new(profile);
    g_autoptr(GHashTable) edges = pair_index_new(), nodes = pair_index_new();
    uint64_t outermost_ns = 0;

    for (guint i = 0; i < shards->all->len; i++) {
        struct profile_shard *shard = shards->all->pdata[i];
        g_autofree uint32_t *function_rows = export_functions(shard, builder);
        export_tree(&(struct tree_export){profile, edges, nodes}, shard, function_rows);
        outermost_ns += shard->root.children_ns;
    }
    profile_builder_free(builder);
    add_folded_time(profile, outermost_ns);
}
