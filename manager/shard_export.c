#include "manager/shard_export.h"

#include "analysis/profile_builder.h"

/* A call that moved between shards while open has its children counted in one and itself in the
 * other, so a self time can be negative in one shard. Unsigned sums come right in the end. */
static uint64_t self_time(const struct node *node)
{
    return node->total_ns - node->children_ns;
}

/* Returns the profile's row for each function id. */
static uint32_t *export_functions(const struct shard *shard, struct profile_builder *builder)
{
    const guint count = shard->tallies->len;
    g_autofree struct profile_function *sums = g_new0(struct profile_function, count);
    uint32_t *rows = g_new(uint32_t, count);

    for (guint i = 0; i < shard->nodes->len; i++) {
        const struct node *node = shard->nodes->pdata[i];
        struct profile_function *sum = &sums[node->tally->function->id];
        sum->calls += node->calls;
        sum->self_ns += self_time(node);
        sum->stall_self_ns += node->stall_ns;
    }
    for (guint id = 0; id < count; id++) {
        const struct tally *tally = shard->tallies->pdata[id];
        struct profile_function *sum = &sums[id];
        if (!tally)
            continue;
        sum->symbol = tally->function->symbol;
        sum->total_ns = tally->total_ns;
        sum->min_ns = sum->calls ? tally->min_ns : 0;
        sum->max_ns = tally->slowest[0].duration;
        sum->durations = tally->durations;
        sum->outermost_calls = tally->outermost_calls;
        sum->nested_calls = tally->nested_calls;
        sum->stall_total_ns = tally->stall_total_ns;
        rows[id] = profile_builder_add(builder, SCHEMA_FUNCTIONS, sum);
    }
    return rows;
}

static uint32_t row_of(const struct tally *tally, const uint32_t *function_rows)
{
    return tally->function ? function_rows[tally->function->id] : PROFILE_NONE;
}

static void export_nodes(struct shard *shard, const uint32_t *function_rows,
                         struct profile_builder *builder)
{
    shard->root.row = PROFILE_NONE;
    for (guint i = 0; i < shard->nodes->len; i++) {
        struct node *node = shard->nodes->pdata[i];
        uint32_t function = row_of(node->tally, function_rows);
        uint32_t caller = row_of(node->parent->tally, function_rows);
        profile_builder_add(builder, SCHEMA_EDGES,
                            &(struct profile_edge){caller, function, node->calls, node->total_ns});
        if (!node->is_folded)
            node->row = profile_builder_add(
                builder, SCHEMA_NODES,
                &(struct profile_node){node->parent->row, function, node->calls, node->total_ns,
                                       self_time(node), node->stall_ns});
    }
}

static void add_folded_node(struct profile *profile, uint32_t parent, uint64_t ns)
{
    struct profile_node folded = {parent, PROFILE_FOLDED, .total_ns = ns, .self_ns = ns};

    if ((int64_t)ns > 0)
        g_array_append_val(profile->nodes, folded);
}

/* What a node's children took, less what those in the tree took, went to folded paths. */
static void mark_folded_time(struct profile *profile, uint64_t outermost_ns)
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

void shards_export(struct shards *shards, struct profile *profile)
{
    struct profile_builder *builder = profile_builder_new(profile);
    uint64_t outermost_ns = 0;

    for (guint i = 0; i < shards->all->len; i++) {
        struct shard *shard = shards->all->pdata[i];
        g_autofree uint32_t *function_rows = export_functions(shard, builder);
        export_nodes(shard, function_rows, builder);
        outermost_ns += shard->root.children_ns;
    }
    profile_builder_free(builder);
    mark_folded_time(profile, outermost_ns);
}
