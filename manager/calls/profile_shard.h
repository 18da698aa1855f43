/* A shard is a partial profile of calls. A worker borrows one for each drain, and so updates it
 * without a lock. There are only as many shards as drains ever ran at once, and they are summed
 * when the trace is written.
 *
 * Each call is counted in one node. While the tree has room, that is the node of the call's whole
 * path. After that it is a folded node, which stands for a caller and a callee. Both kinds know
 * their caller, so the figures for functions and for pairs are exact either way. */
#ifndef MANAGER_CALLS_PROFILE_SHARD_H
#define MANAGER_CALLS_PROFILE_SHARD_H

#include <stdatomic.h>

#include "analysis/profile/histogram.h"
#include "base/hash.h"
#include "manager/calls/call_ref.h"
#include "manager/modules/symbol_registry.h"
#include "protocol/events.h"

enum {
    MAX_TREE_NODES = 250000, /* in all shards together */
    MAX_TREE_DEPTH = 1000,
    SLOWEST_CALLS = 3,
    PATH_CACHE_BITS = 14,
    ADDRESS_CACHE_BITS = 12,
};

/* One function's figures. The members that an ordinary call touches come first, to share cache
 * lines. */
struct function_stats {
    /* A call that lasts from `min_ns` to just under `min_ns + ordinary_span` is ordinary: it is no
     * new minimum, it is not among the slowest, and the histogram has a bucket for it. */
    uint64_t min_ns, ordinary_span;
    uint64_t open_calls; /* on the stack being decoded */
    uint64_t total_ns, outermost_calls, nested_calls;
    struct histogram durations;

    struct function *function;
    struct {
        uint64_t duration;
        struct call_ref *ref;
    } slowest[SLOWEST_CALLS]; /* slowest first */
    uint64_t stall_total_ns, inherited_ns;
    uint64_t off_cpu_ns[OFF_CPU_KINDS]; /* of its self time */
    uint64_t runnable_total_ns;         /* with that of its callees */
    uint64_t last_delay; /* so that a recursive function counts each stall or preemption once */
};

/* A node of the call tree. A key is a function's address, with the shard's `map_tag` above it. */
struct node {
    /* The key and parent with which it was last entered. A folded node's parent may be any node of
     * its caller. */
    uint64_t key;
    struct node *parent;
    /* Programs repeat themselves, so these guess the next call without a search: the node that was
     * last entered straight after entering this one, and straight after leaving it. */
    struct node *first_callee, *successor;

    struct function_stats *stats;
    uint64_t calls, total_ns, children_ns, stall_ns;
    const struct stack *stack; /* the same path, interned; NULL until needed */
    uint32_t row;              /* in the profile being exported */
    uint16_t depth;
    bool is_folded;
};

/* Caches the node in which a call of `key` from `parent` is counted. */
struct path_entry {
    uint64_t key;
    const struct node *parent;
    struct node *node;
};

struct address_entry {
    uint64_t key;
    struct function_stats *stats;
};

enum { KEPT_BATCH = 2048 };

struct profile_shard {
    struct path_entry paths[1 << PATH_CACHE_BITS];
    struct address_entry addresses[1 << ADDRESS_CACHE_BITS];
    struct call kept[KEPT_BATCH]; /* on their way to the timeline */
    uint64_t generation_id, map_tag;

    struct node root;
    struct function_stats root_stats;
    GPtrArray *stats_by_function; /* by function id; NULL where there is none */
    GPtrArray *nodes;             /* parents first */
    GPtrArray *node_blocks;
    GHashTable *node_set;
    uint64_t delays;
    struct shard_pool *pool;
    bool borrowed;
};

struct shard_pool {
    GMutex lock;
    GPtrArray *all;
    _Atomic uint32_t tree_nodes;
};

struct shard_pool *shard_pool_new(void);
void shard_pool_free(struct shard_pool *shards);

/* Returns `preferred` if that is free, since its caches are warm. It may be NULL. Both are safe on
 * any thread. */
struct profile_shard *shard_pool_borrow(struct shard_pool *shards, struct profile_shard *preferred);
void shard_pool_return(struct profile_shard *shard);

/* From now on, addresses are looked up in this map generation. */
void shard_set_map_generation(struct profile_shard *shard, uint64_t generation_id);

static inline struct path_entry *shard_path_entry(struct profile_shard *shard,
                                                  const struct node *parent, uint64_t key)
{
    return &shard->paths[hash_index(key ^ (uint64_t)parent << 16, PATH_CACHE_BITS)];
}

static inline struct address_entry *shard_address_entry(struct profile_shard *shard, uint64_t key)
{
    return &shard->addresses[hash_index(key, ADDRESS_CACHE_BITS)];
}

struct function_stats *shard_function_stats(struct profile_shard *shard, struct function *function);
struct node *shard_node(struct profile_shard *shard, struct node *parent,
                        struct function_stats *stats);

/* Counts the duration of the track's innermost call, which may be a new minimum or among the
 * slowest. */
void function_stats_add_duration(struct function_stats *stats, uint64_t duration,
                                 struct track *track);

#endif
