#include "manager/profile/profile_shard.h"

#include <string.h>

#include "manager/util/locked.h"

enum { ERA_TAG_BITS = 64 - SLOT_GENERATION_SHIFT, NODES_IN_BLOCK = 256 };

/* No code lies at the very end of the address space. */
#define NO_KEY UINT64_MAX

/* With its function, this tells a node from all others. */
static uint64_t origin_of(const struct node *node)
{
    return node->is_folded ? (uint64_t)node->parent->tally : (uint64_t)node->parent;
}

static guint node_hash(const void *pointer)
{
    const struct node *node = pointer;
    const uint64_t both = origin_of(node) << 16 ^ (uint64_t)node->tally;

    return (guint)(both * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}

static gboolean node_equal(const void *left, const void *right)
{
    const struct node *a = left, *b = right;

    return a->tally == b->tally && origin_of(a) == origin_of(b);
}

static void tally_free(void *pointer)
{
    struct tally *tally = pointer;

    if (!tally)
        return;
    for (int i = 0; i < SLOWEST_CALLS; i++)
        pin_unref(tally->slowest[i].pin);
    histogram_clear(&tally->durations);
    g_free(tally);
}

static struct shard *shard_new(struct shards *pool)
{
    struct shard *shard = g_new0(struct shard, 1);

    shard->root.tally = &shard->root_tally;
    shard->root.first_callee = shard->root.successor = &shard->root;
    shard->tallies = g_ptr_array_new_with_free_func(tally_free);
    shard->nodes = g_ptr_array_new();
    shard->node_blocks = g_ptr_array_new_with_free_func(g_free);
    shard->node_set = g_hash_table_new(node_hash, node_equal);
    shard->pool = pool;
    g_ptr_array_add(pool->all, shard);
    return shard;
}

static void shard_free(void *pointer)
{
    struct shard *shard = pointer;

    g_hash_table_unref(shard->node_set);
    g_ptr_array_unref(shard->nodes);
    g_ptr_array_unref(shard->node_blocks);
    g_ptr_array_unref(shard->tallies);
    g_free(shard);
}

struct shards *shards_new(void)
{
    struct shards *shards = g_new0(struct shards, 1);

    shards->all = g_ptr_array_new_with_free_func(shard_free);
    return shards;
}

void shards_free(struct shards *shards)
{
    g_ptr_array_unref(shards->all);
    g_free(shards);
}

struct shard *shards_borrow(struct shards *shards, struct shard *preferred)
{
    LOCKED(&shards->lock);
    struct shard *shard = preferred;

    for (guint i = 0; !shard || shard->borrowed; i++)
        shard = i < shards->all->len ? shards->all->pdata[i] : shard_new(shards);
    shard->borrowed = true;
    return shard;
}

void shards_return(struct shard *shard)
{
    LOCKED(&shard->pool->lock);
    shard->borrowed = false;
}

/* The low bits of the id go into the keys, above the address; when the rest changes, they start to
 * repeat, and the caches are emptied. */
void shard_set_era(struct shard *shard, uint64_t era_id)
{
    if (shard->era_generation != era_id >> ERA_TAG_BITS) {
        shard->era_generation = era_id >> ERA_TAG_BITS;
        memset(shard->paths, 0, sizeof shard->paths);
        memset(shard->addresses, 0, sizeof shard->addresses);
        for (guint i = 0; i < shard->nodes->len; i++)
            ((struct node *)shard->nodes->pdata[i])->key = NO_KEY;
    }
    shard->era_tag = era_id << SLOT_GENERATION_SHIFT;
}

struct tally *shard_tally(struct shard *shard, struct function *function)
{
    if (function->id >= shard->tallies->len)
        g_ptr_array_set_size(shard->tallies, (gint)function->id + 1);
    struct tally *tally = shard->tallies->pdata[function->id];
    if (!tally) {
        tally = shard->tallies->pdata[function->id] = g_new0(struct tally, 1);
        tally->function = function;
        tally->min_ns = UINT64_MAX;
    }
    return tally;
}

/* Nodes lie in the order of their first calls, which is mostly that of later ones too. */
static struct node *add_node(struct shard *shard, const struct node *model)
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

struct node *shard_node(struct shard *shard, struct node *parent, struct tally *tally)
{
    struct node model = {.key = NO_KEY, .parent = parent, .tally = tally};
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

static void rank_among_slowest(struct tally *tally, uint64_t duration, struct track *track)
{
    int rank = SLOWEST_CALLS - 1;

    if (duration <= tally->slowest[rank].duration)
        return;
    pin_unref(tally->slowest[rank].pin);
    for (; rank > 0 && duration > tally->slowest[rank - 1].duration; rank--)
        tally->slowest[rank] = tally->slowest[rank - 1];
    tally->slowest[rank].duration = duration;
    tally->slowest[rank].pin =
        track_depth(track) <= MAX_TIMELINE_DEPTH ? pin_open_call(track) : NULL;
}

void tally_add_duration(struct tally *tally, uint64_t duration, struct track *track)
{
    histogram_add(&tally->durations, histogram_bucket(duration), 1);
    rank_among_slowest(tally, duration, track);
    tally->min_ns = MIN(tally->min_ns, duration);

    uint64_t longest_ordinary = tally->slowest[SLOWEST_CALLS - 1].duration;
    tally->ordinary_span =
        longest_ordinary < tally->min_ns ? 0 : longest_ordinary - tally->min_ns + 1;
}
