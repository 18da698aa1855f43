#include "manager/calls/recent_calls.h"

#include "manager/calls/track.h"

struct node_sums {
    uint64_t calls, total_ns, children_ns, stall_ns;
};

/* A shard's figures at the last reading. */
struct shard_reading {
    GArray *nodes;     /* of struct node_sums, in the shard's order */
    GHashTable *stats; /* a copy of each struct function_stats, by the original's address */
    uint64_t outermost_ns;
};

struct open_call {
    const struct node *node, *parent;
    uint64_t ns, nested_calls;
    bool is_outermost; /* of its function, on its track */
    uint64_t blocked_ns;
    enum off_cpu_kind reason;
};

struct recent_calls {
    GArray *shards;                /* of struct shard_reading, in the pool's order */
    GArray *open_calls;            /* at the last reading */
    GArray *listed;                /* those that are open at the next */
    struct shard_pool *idle_paths; /* its one shard has the nodes of idle threads' calls */
    GHashTable *callers; /* by function: a node to stand for it as the parent of folded ones */
};

/* The one shard of a reading's result. */
struct difference {
    struct profile_shard *shard;
    GHashTable *nodes; /* by the recording's node */
    GHashTable *callers;
};

static void stats_copy_free(void *stats)
{
    histogram_clear(&((struct function_stats *)stats)->durations);
    g_free(stats);
}

static void shard_reading_clear(void *pointer)
{
    struct shard_reading *reading = pointer;

    g_array_unref(reading->nodes);
    g_hash_table_unref(reading->stats);
}

struct recent_calls *recent_calls_new(void)
{
    const struct recent_calls recent = {g_array_new(false, false, sizeof(struct shard_reading)),
                                        g_array_new(false, false, sizeof(struct open_call)),
                                        g_array_new(false, false, sizeof(struct open_call)),
                                        shard_pool_new(),
                                        g_hash_table_new_full(NULL, NULL, NULL, g_free)};

    g_array_set_clear_func(recent.shards, shard_reading_clear);
    return g_memdup2(&recent, sizeof recent);
}

void recent_calls_free(struct recent_calls *recent)
{
    g_array_unref(recent->shards);
    g_array_unref(recent->open_calls);
    g_array_unref(recent->listed);
    shard_pool_free(recent->idle_paths);
    g_hash_table_unref(recent->callers);
    g_free(recent);
}

static struct node *folded_caller(const struct difference *difference, struct function *function)
{
    if (!function)
        return &difference->shard->root;
    struct node *caller = g_hash_table_lookup(difference->callers, function);
    if (!caller)
        g_hash_table_insert(difference->callers, function, caller = g_new(struct node, 1));
    *caller = (struct node){.stats = shard_function_stats(difference->shard, function),
                            .is_folded = true};
    return caller;
}

/* Returns the result's node for one of the recording's. */
static struct node *counterpart(const struct difference *difference, const struct node *node)
{
    if (!node->parent)
        return &difference->shard->root;
    struct node *found = g_hash_table_lookup(difference->nodes, node);
    if (!found) {
        found =
            shard_node(difference->shard,
                       node->is_folded ? folded_caller(difference, node->parent->stats->function)
                                       : counterpart(difference, node->parent),
                       shard_function_stats(difference->shard, node->stats->function));
        g_hash_table_insert(difference->nodes, (void *)node, found);
    }
    return found;
}

/* Returns how much a sum has grown, and remembers its value. */
static uint64_t advance(uint64_t *earlier, uint64_t now)
{
    const uint64_t growth = now - *earlier;

    *earlier = now;
    return growth;
}

static void read_nodes(const struct difference *difference, struct shard_reading *reading,
                       const struct profile_shard *shard)
{
    g_array_set_size(reading->nodes, shard->nodes->len);
    for (guint i = 0; i < shard->nodes->len; i++) {
        const struct node *node = shard->nodes->pdata[i];
        struct node_sums *earlier = &g_array_index(reading->nodes, struct node_sums, i);
        const struct node_sums now = {node->calls, node->total_ns, node->children_ns,
                                      node->stall_ns};
        if (memcmp(earlier, &now, sizeof now) == 0)
            continue;
        struct node *sum = counterpart(difference, node);
        sum->calls += advance(&earlier->calls, now.calls);
        sum->total_ns += advance(&earlier->total_ns, now.total_ns);
        sum->children_ns += advance(&earlier->children_ns, now.children_ns);
        sum->stall_ns += advance(&earlier->stall_ns, now.stall_ns);
    }
    difference->shard->root.children_ns += advance(&reading->outermost_ns, shard->root.children_ns);
}

static void read_durations(struct histogram *sum, struct histogram *earlier,
                           const struct histogram *now)
{
    for (unsigned i = now->length; i-- > 0;) {
        const unsigned bucket = now->first + i, index = bucket - earlier->first;
        const uint64_t growth =
            now->counts[i] - (index < earlier->length ? earlier->counts[index] : 0);
        histogram_add(sum, bucket, growth);
        histogram_add(earlier, bucket, growth);
    }
}

/* The shortest and the longest call stay those of the whole recording. */
static void read_stats(struct function_stats *sum, struct function_stats *earlier,
                       const struct function_stats *now)
{
    sum->total_ns += advance(&earlier->total_ns, now->total_ns);
    sum->outermost_calls += advance(&earlier->outermost_calls, now->outermost_calls);
    sum->nested_calls += advance(&earlier->nested_calls, now->nested_calls);
    sum->stall_total_ns += advance(&earlier->stall_total_ns, now->stall_total_ns);
    sum->inherited_ns += advance(&earlier->inherited_ns, now->inherited_ns);
    for (int kind = 0; kind < OFF_CPU_KINDS; kind++)
        sum->off_cpu_ns[kind] += advance(&earlier->off_cpu_ns[kind], now->off_cpu_ns[kind]);
    read_durations(&sum->durations, &earlier->durations, &now->durations);
    sum->min_ns = MIN(sum->min_ns, now->min_ns);
    sum->slowest[0].duration = MAX(sum->slowest[0].duration, now->slowest[0].duration);
}

/* Only a function that has a node in the result can have changed. */
static void read_functions(const struct difference *difference, struct shard_reading *reading,
                           const struct profile_shard *shard)
{
    const GPtrArray *sums = difference->shard->stats_by_function;

    for (guint id = 0; id < MIN(sums->len, shard->stats_by_function->len); id++) {
        struct function_stats *now = shard->stats_by_function->pdata[id];
        if (!sums->pdata[id] || !now)
            continue;
        struct function_stats *earlier = g_hash_table_lookup(reading->stats, now);
        if (!earlier)
            g_hash_table_insert(reading->stats, now, earlier = g_new0(struct function_stats, 1));
        read_stats(sums->pdata[id], earlier, now);
    }
}

void recent_calls_list_track(struct recent_calls *recent, const struct track *track,
                             bool is_blocked, enum off_cpu_kind reason, uint64_t now)
{
    const uint64_t end = MAX(now, track->time);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

    for (const struct frame *frame = track->frames + 1; frame <= track->top; frame++) {
        const struct open_call call = {
            .node = frame->node,
            .parent = frame[-1].node,
            .ns = end - frame->start,
            .nested_calls = track->calls - frame->calls_before,
            .is_outermost = g_hash_table_add(seen, frame->node->stats),
            .blocked_ns = is_blocked && frame == track->top ? end - track->time : 0,
            .reason = reason,
        };
        g_array_append_val(recent->listed, call);
    }
}

void recent_calls_list_idle(struct recent_calls *recent, const GPtrArray *functions, uint64_t ns)
{
    struct profile_shard *shard = shard_pool_borrow(recent->idle_paths, NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    struct node *parent = &shard->root;

    for (guint i = 0; i < functions->len; i++) {
        struct node *node =
            shard_node(shard, parent, shard_function_stats(shard, functions->pdata[i]));
        const struct open_call call = {
            .node = node,
            .parent = parent,
            .ns = ns,
            .is_outermost = g_hash_table_add(seen, node->stats),
            .blocked_ns = i + 1 == functions->len ? ns : 0,
            .reason = OFF_CPU_OTHER,
        };
        g_array_append_val(recent->listed, call);
        parent = node;
    }
    shard_pool_return(shard);
}

/* Counts them as if they ended now. `sign` is 1 or, modulo 2 to the 64, -1. */
static void count_open_calls(const struct difference *difference, const GArray *calls,
                             uint64_t sign)
{
    for (guint i = 0; i < calls->len; i++) {
        const struct open_call *call = &g_array_index(calls, struct open_call, i);
        struct node *node = counterpart(difference, call->node);
        node->total_ns += sign * call->ns;
        counterpart(difference, call->parent)->children_ns += sign * call->ns;
        node->stats->off_cpu_ns[call->reason] += sign * call->blocked_ns;
        if (call->is_outermost) {
            node->stats->total_ns += sign * call->ns;
            node->stats->nested_calls += sign * call->nested_calls;
        }
    }
}

static void raise_to(uint64_t *sum, uint64_t least)
{
    if ((int64_t)*sum < (int64_t)least)
        *sum = least;
}

/* A call that seemed open at the last reading may have ended a moment before it. */
static void remove_negative_times(struct profile_shard *shard)
{
    raise_to(&shard->root.children_ns, 0);
    for (guint i = 0; i < shard->nodes->len; i++) {
        struct node *node = shard->nodes->pdata[i];
        raise_to(&node->children_ns, 0);
        raise_to(&node->total_ns, node->children_ns);
        raise_to(&node->stats->total_ns, 0);
        raise_to(&node->stats->nested_calls, 0);
        for (int kind = 0; kind < OFF_CPU_KINDS; kind++)
            raise_to(&node->stats->off_cpu_ns[kind], 0);
    }
}

struct shard_pool *recent_calls_read(struct recent_calls *recent, const struct shard_pool *shards)
{
    struct shard_pool *result = shard_pool_new();
    g_autoptr(GHashTable) nodes = g_hash_table_new(NULL, NULL);
    const struct difference difference = {shard_pool_borrow(result, NULL), nodes, recent->callers};

    count_open_calls(&difference, recent->open_calls, UINT64_MAX);
    count_open_calls(&difference, recent->listed, 1);
    g_array_unref(recent->open_calls);
    recent->open_calls = recent->listed;
    recent->listed = g_array_new(false, false, sizeof(struct open_call));

    while (recent->shards->len < shards->all->len) {
        const struct shard_reading reading = {
            g_array_new(false, true, sizeof(struct node_sums)),
            g_hash_table_new_full(NULL, NULL, NULL, stats_copy_free)};
        g_array_append_val(recent->shards, reading);
    }
    for (guint i = 0; i < shards->all->len; i++) {
        struct shard_reading *reading = &g_array_index(recent->shards, struct shard_reading, i);
        read_nodes(&difference, reading, shards->all->pdata[i]);
        read_functions(&difference, reading, shards->all->pdata[i]);
    }
    remove_negative_times(difference.shard);
    return result;
}
