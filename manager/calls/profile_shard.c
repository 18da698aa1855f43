#include "manager/calls/profile_shard.h"

#include <string.h>

#include "manager/util/locked.h"

enum { MAP_TAG_BITS = 64 - SLOT_GENERATION_SHIFT, NODES_IN_BLOCK = 256 };

/* No code lies at the very end of the address space. */
#define NO_KEY UINT64_MAX

/* A node is identified by this and its function. */
static uint64_t origin_of(const struct node *node)
{
    return node->is_folded ? (uint64_t)node->parent->stats : (uint64_t)node->parent;
}

static guint node_hash(const void *pointer)
{
    const struct node *node = pointer;

    return hash_32(origin_of(node) << 16 ^ (uint64_t)node->stats);
}

static gboolean node_equal(const void *left, const void *right)
{
    const struct node *a = left, *b = right;

    return a->stats == b->stats && origin_of(a) == origin_of(b);
}

static void stats_free(void *pointer)
{
    struct function_stats *stats = pointer;

    if (!stats)
        return;
    for (int i = 0; i < SLOWEST_CALLS; i++)
        call_ref_release(stats->slowest[i].ref);
    histogram_clear(&stats->durations);
    g_free(stats);
}

static struct profile_shard *shard_new(struct shard_pool *pool)
{
    struct profile_shard *shard = g_new0(struct profile_shard, 1);

    shard->root.stats = &shard->root_stats;
    shard->root.first_callee = shard->root.successor = &shard->root;
    shard->stats_by_function = g_ptr_array_new_with_free_func(stats_free);
    shard->nodes = g_ptr_array_new();
    shard->node_blocks = g_ptr_array_new_with_free_func(g_free);
    shard->node_set = g_hash_table_new(node_hash, node_equal);
    shard->pool = pool;
    g_ptr_array_add(pool->all, shard);
    return shard;
}

static void shard_free(void *pointer)
{
    struct profile_shard *shard = pointer;

    g_hash_table_unref(shard->node_set);
    g_ptr_array_unref(shard->nodes);
    g_ptr_array_unref(shard->node_blocks);
    g_ptr_array_unref(shard->stats_by_function);
    g_free(shard);
}

struct shard_pool *shard_pool_new(void)
{
    struct shard_pool *shards = g_new0(struct shard_pool, 1);

    shards->all = g_ptr_array_new_with_free_func(shard_free);
    return shards;
}

void shard_pool_free(struct shard_pool *shards)
{
    g_ptr_array_unref(shards->all);
    g_free(shards);
}

struct profile_shard *shard_pool_borrow(struct shard_pool *shards, struct profile_shard *preferred)
{
    LOCKED(&shards->lock);
    struct profile_shard *shard = preferred;

    for (guint i = 0; !shard || shard->borrowed; i++)
        shard = i < shards->all->len ? shards->all->pdata[i] : shard_new(shards);
    shard->borrowed = true;
    return shard;
}

void shard_pool_return(struct profile_shard *shard)
{
    LOCKED(&shard->pool->lock);
    shard->borrowed = false;
}

/* Only the low bits of the id fit in a key. When the high bits change, keys could repeat, so the
 * caches are emptied. */
void shard_set_map_generation(struct profile_shard *shard, uint64_t generation_id)
{
    if (shard->generation_id >> MAP_TAG_BITS != generation_id >> MAP_TAG_BITS) {
        memset(shard->paths, 0, sizeof shard->paths);
        memset(shard->addresses, 0, sizeof shard->addresses);
        for (guint i = 0; i < shard->nodes->len; i++)
            ((struct node *)shard->nodes->pdata[i])->key = NO_KEY;
    }
    shard->generation_id = generation_id;
    shard->map_tag = generation_id << SLOT_GENERATION_SHIFT;
}

struct function_stats *shard_function_stats(struct profile_shard *shard, struct function *function)
{
    if (function->id >= shard->stats_by_function->len)
        g_ptr_array_set_size(shard->stats_by_function, (gint)function->id + 1);
    struct function_stats *stats = shard->stats_by_function->pdata[function->id];
    if (!stats) {
        stats = shard->stats_by_function->pdata[function->id] = g_new0(struct function_stats, 1);
        stats->function = function;
        stats->min_ns = UINT64_MAX;
    }
    return stats;
}

/* Nodes are stored in the order of their first calls. Later calls mostly come in that order too,
 * which suits the cache. */
static struct node *add_node(struct profile_shard *shard, const struct node *model)
{
    const guint number = shard->nodes->len;

    if (number % NODES_IN_BLOCK == 0)
        g_ptr_array_add(shard->node_blocks, g_new(struct node, NODES_IN_BLOCK));
    struct node *block = shard->node_blocks->pdata[number / NODES_IN_BLOCK];
    struct node *node = &block[number % NODES_IN_BLOCK];
    *node = *model;
    node->first_callee = node->successor = node;
    g_ptr_array_add(shard->nodes, node);
    g_hash_table_add(shard->node_set, node);
    return node;
}

struct node *shard_node(struct profile_shard *shard, struct node *parent,
                        struct function_stats *stats)
{
    struct node model = {.key = NO_KEY, .parent = parent, .stats = stats};
    struct node *node;

    if (!parent->is_folded && parent->depth < MAX_TREE_DEPTH) {
        model.depth = parent->depth + 1;
        if ((node = g_hash_table_lookup(shard->node_set, &model)))
            return node;
        if (atomic_load_explicit(&shard->pool->tree_nodes, memory_order_relaxed) < MAX_TREE_NODES) {
            shard->pool->tree_nodes++;
            return add_node(shard, &model);
        }
    }
    model.is_folded = true;
    node = g_hash_table_lookup(shard->node_set, &model);
    return node ? node : add_node(shard, &model);
}

static void rank_among_slowest(struct function_stats *stats, uint64_t duration, struct track *track)
{
    int rank = SLOWEST_CALLS - 1;

    if (duration <= stats->slowest[rank].duration)
        return;
    call_ref_release(stats->slowest[rank].ref);
    for (; rank > 0 && duration > stats->slowest[rank - 1].duration; rank--)
        stats->slowest[rank] = stats->slowest[rank - 1];
    stats->slowest[rank].duration = duration;
    stats->slowest[rank].ref =
        track_depth(track) <= MAX_TIMELINE_DEPTH ? call_ref_innermost(track) : NULL;
}

void function_stats_add_duration(struct function_stats *stats, uint64_t duration,
                                 struct track *track)
{
    histogram_add(&stats->durations, histogram_bucket(duration), 1);
    rank_among_slowest(stats, duration, track);
    stats->min_ns = MIN(stats->min_ns, duration);

    uint64_t longest_ordinary = stats->slowest[SLOWEST_CALLS - 1].duration;
    stats->ordinary_span =
        longest_ordinary < stats->min_ns ? 0 : longest_ordinary - stats->min_ns + 1;
}
