/* Stacks form one tree for the session. In front of it are caches that need no lock: a node of the
 * call tree remembers its stack, a track those of its open calls for when the tree is full, and
 * each thread of ours what it last found under them. */
#include "manager/calls/stack_table.h"

#include "manager/drain/decoder.h"
#include "manager/util/locked.h"
#include "protocol/backtrace.h"

enum { CACHE_BITS = 14, MAX_OPEN_CALLS = 1000 };

struct stack_table {
    GMutex lock;
    GHashTable *frames;
    uint64_t seed; /* keeps the caches of two sessions in one process apart */
};

/* A frame's start is unique on its track, so it tells whether this is still that call's stack. */
struct open_stack {
    uint64_t start;
    const struct stack *stack;
};

/* Keyed by a hash alone: at 64 bits, a false match will not be seen. */
struct cache_entry {
    uint64_t hash;
    const struct stack *stack;
};

static const struct function MISSING_FRAMES = {
    .symbol = {.name = "[more frames]", .module = PROFILE_NONE}};

static inline uint64_t mix(uint64_t hash, uint64_t value)
{
    const unsigned __int128 product = (unsigned __int128)(hash ^ value) * 0x9e3779b97f4a7c15;

    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static guint frame_hash(const void *pointer)
{
    const struct stack *frame = pointer;

    return (guint)mix(mix(0, (uint64_t)frame->caller), (uint64_t)frame->function + frame->address);
}

static gboolean frame_equal(const void *left, const void *right)
{
    return memcmp(left, right, offsetof(struct stack, id)) == 0;
}

struct stack_table *stack_table_new(void)
{
    static _Atomic uint64_t sessions;
    struct stack_table *stacks = g_new0(struct stack_table, 1);

    stacks->frames = g_hash_table_new_full(frame_hash, frame_equal, g_free, NULL);
    stacks->seed = mix(0, ++sessions);
    return stacks;
}

void stack_table_free(struct stack_table *stacks)
{
    g_hash_table_unref(stacks->frames);
    g_free(stacks);
}

bool stack_is_in(const struct stack *frame, const char *file_prefix)
{
    if (!frame || !frame->module)
        return false;
    const char *slash = strrchr(frame->module->path, '/');
    return g_str_has_prefix(slash ? slash + 1 : frame->module->path, file_prefix);
}

static const struct stack *find_or_add(struct stack_table *stacks, struct stack model, guint room)
{
    struct stack *frame = g_hash_table_lookup(stacks->frames, &model);

    model.id = g_hash_table_size(stacks->frames);
    if (!frame && model.id < room)
        g_hash_table_add(stacks->frames, frame = g_memdup2(&model, sizeof model));
    return frame;
}

static const struct stack *intern(struct recording *recording, struct stack model)
{
    struct stack_table *stacks = recording->stacks;
    LOCKED(&stacks->lock);
    const struct stack *frame = find_or_add(stacks, model, MAX_STACK_FRAMES);

    if (frame)
        return frame;
    diagnostics_add(recording->diagnostics,
                    "stacks have more than a million frames in all; later ones lack their callers",
                    0);
    model.caller = find_or_add(stacks, (struct stack){.function = &MISSING_FRAMES}, G_MAXUINT);
    frame = find_or_add(stacks, model, MAX_STACK_FRAMES + MAX_SHORT_STACKS);
    return frame ? frame : model.caller;
}

static const struct stack *missing_frames(struct recording *recording, const struct stack *caller)
{
    return intern(recording, (struct stack){caller, &MISSING_FRAMES});
}

static struct cache_entry *cache_entry_for(uint64_t hash)
{
    static GPrivate owner = G_PRIVATE_INIT(g_free);
    static _Thread_local struct cache_entry *cache;

    if (G_UNLIKELY(!cache))
        g_private_set(&owner, cache = g_new0(struct cache_entry, 1 << CACHE_BITS));
    return &cache[hash >> (64 - CACHE_BITS)];
}

static const struct stack *add_call(struct recording *recording, const struct stack *caller,
                                    const struct function *function)
{
    const uint64_t hash = mix(mix(recording->stacks->seed, (uint64_t)caller), (uint64_t)function);
    struct cache_entry *entry = cache_entry_for(hash);

    if (entry->hash != hash)
        *entry = (struct cache_entry){hash, intern(recording, (struct stack){caller, function})};
    return entry->stack;
}

static const struct stack *stack_of_path(struct recording *recording, struct node *node)
{
    if (!node->stack && node->parent)
        node->stack =
            add_call(recording, stack_of_path(recording, node->parent), node->stats->function);
    return node->stack;
}

static const struct stack *stack_of_frames(struct recording *recording, struct track *track)
{
    const size_t depth = MIN(track_depth(track), MAX_OPEN_CALLS);
    size_t known = depth;

    if (!track->open_stacks)
        track->open_stacks = g_array_new(false, true, sizeof(struct open_stack));
    if (track->open_stacks->len <= depth)
        g_array_set_size(track->open_stacks, (guint)depth + 1);
    struct open_stack *open = &g_array_index(track->open_stacks, struct open_stack, 0);

    while (known > 0 && open[known].start != track->frames[known].start)
        known--;
    for (size_t next = known + 1; next <= depth; next++) {
        const struct frame *frame = &track->frames[next];
        open[next] = (struct open_stack){
            frame->start, add_call(recording, open[next - 1].stack, frame->node->stats->function)};
    }
    if (depth == track_depth(track))
        return open[depth].stack;
    return add_call(recording, add_call(recording, open[depth].stack, &MISSING_FRAMES),
                    track->top->node->stats->function);
}

static const struct stack *open_calls(struct recording *recording, struct track *track)
{
    struct node *node = track->top->node;

    return node->is_folded ? stack_of_frames(recording, track) : stack_of_path(recording, node);
}

static const struct stack *add_return_addresses(struct decoder *decoder, const struct stack *stack,
                                                const uint64_t *addresses, size_t count)
{
    struct recording *recording = decoder->recording;
    struct mapping mapping;

    if (addresses[count - 1] & BACKTRACE_CUT)
        stack = missing_frames(recording, stack);
    while (count-- > 0) {
        const uint64_t address = addresses[count] & SLOT_VALUE_MASK;
        if (address_space_find(decoder->provider->space, address, decoder->stack.ticks, &mapping))
            stack = intern(recording,
                           (struct stack){stack, NULL, mapping.module, address - mapping.bias});
        else
            stack = add_call(recording, stack, recording->symbols->unknown);
    }
    return stack;
}

const struct stack *stack_of_event(struct decoder *decoder, const void *backtrace, size_t size)
{
    const struct profile_shard *shard = decoder->stack.shard;
    const uint64_t *addresses = backtrace;
    const size_t count = size / sizeof *addresses;
    const struct stack *calls = NULL;

    if (count == 0 || addresses[count - 1] & BACKTRACE_JOINS_CALLS)
        calls = open_calls(decoder->recording, decoder->stack.track);
    if (count == 0)
        return calls;

    /* A sum, so that no multiplication waits for another. */
    uint64_t salt = mix(decoder->recording->stacks->seed + shard->map_tag_base,
                        shard->map_tag ^ (uint64_t)calls);
    uint64_t hash = 0;
    for (size_t i = 0; i < count; i++, salt += UINT64_C(0xbf58476d1ce4e5b9)) {
        const unsigned __int128 product =
            (unsigned __int128)(addresses[i] ^ salt) * (addresses[i] ^ ~(salt << 29 | salt >> 35));
        hash += (uint64_t)product ^ (uint64_t)(product >> 64);
    }
    const struct cache_entry *entry = cache_entry_for(hash);
    if (G_LIKELY(entry->hash == hash))
        return entry->stack;
    const struct stack *stack = add_return_addresses(decoder, calls, addresses, count);
    *cache_entry_for(hash) = (struct cache_entry){hash, stack};
    return stack;
}
