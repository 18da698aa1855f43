/* The stacks form one tree, under one lock. Each thread of the manager has a cache in front of it,
 * so that a stack that comes again takes no lock. */
#include "manager/calls/stack_table.h"

#include "base/hash.h"
#include "manager/calls/call_returns.h"
#include "manager/util/locked.h"
#include "manager/util/memory_room.h"
#include "protocol/backtrace.h"
#include "protocol/events.h"

enum { CACHE_BITS = 14 };

/* A frame takes little here, but far more as an allocation's site and in the written profile. */
enum { FRAMES_BETWEEN_CHECKS = 1 << 13, BYTES_TO_WRITE_A_FRAME = 700 };

struct stack_table {
    GMutex lock;
    GHashTable *frames;
    guint room, checked_at;             /* in frames */
    const char *shortage;               /* the limit on memory that lowered `room`, or NULL */
    uint64_t seed;                      /* keeps the cache entries of two tables apart */
    const struct stack *missing_frames; /* NULL until a frame has found no room */
    const struct function *unknown;
    const char *subject;
    struct diagnostics *diagnostics;
};

/* The hash is the whole key. At 64 bits, a false match is too rare to matter. */
struct cache_entry {
    uint64_t hash;
    const struct stack *stack;
};

static const struct function MISSING_FRAMES = {
    .symbol = {.name = "[more frames]", .module = PROFILE_NONE}};

static guint frame_hash(const void *pointer)
{
    const struct stack *frame = pointer;

    return (guint)hash_combine(hash_combine(0, (uint64_t)frame->caller),
                               (uint64_t)frame->function + frame->address);
}

static gboolean frame_equal(const void *left, const void *right)
{
    return memcmp(left, right, offsetof(struct stack, id)) == 0;
}

struct stack_table *stack_table_new(const struct function *unknown, guint most_frames,
                                    const char *subject, struct diagnostics *diagnostics)
{
    static _Atomic uint64_t tables_made;
    struct stack_table *stacks = g_new0(struct stack_table, 1);

    stacks->frames = g_hash_table_new_full(frame_hash, frame_equal, g_free, NULL);
    stacks->seed = hash_combine(0, ++tables_made);
    stacks->room = most_frames;
    stacks->subject = subject;
    stacks->unknown = unknown;
    stacks->diagnostics = diagnostics;
    return stacks;
}

void stack_table_free(struct stack_table *stacks)
{
    g_hash_table_unref(stacks->frames);
    g_free(stacks);
}

bool stack_is_in(const struct stack *frame, enum module_kind kind)
{
    return frame && frame->module && frame->module->kind == kind;
}

static const struct stack *find_or_add(struct stack_table *stacks, struct stack model, guint room)
{
    struct stack *frame = g_hash_table_lookup(stacks->frames, &model);

    model.id = g_hash_table_size(stacks->frames);
    if (!frame && model.id < room)
        g_hash_table_add(stacks->frames, frame = g_memdup2(&model, sizeof model));
    return frame;
}

static void check_memory(struct stack_table *stacks)
{
    const guint count = g_hash_table_size(stacks->frames);

    if (count < stacks->checked_at + FRAMES_BETWEEN_CHECKS || count >= stacks->room)
        return;
    stacks->checked_at = count;
    stacks->shortage = memory_shortage((uint64_t)count * BYTES_TO_WRITE_A_FRAME);
    if (stacks->shortage)
        stacks->room = count;
}

static void note_full(const struct stack_table *stacks)
{
    g_autofree char *text =
        stacks->shortage
            ? g_strdup_printf(DIAGNOSTIC_WARNING
                              "memory ran short %s, so later stacks of %s lack their callers",
                              stacks->shortage, stacks->subject)
            : g_strdup_printf(
                  "the stacks of %s have more than %u frames in all; later ones lack their callers",
                  stacks->subject, stacks->room);

    diagnostics_add(stacks->diagnostics, text, 0);
}

static const struct stack *intern(struct stack_table *stacks, struct stack model)
{
    LOCKED(&stacks->lock);

    check_memory(stacks);
    const struct stack *frame = find_or_add(stacks, model, stacks->room);
    if (frame)
        return frame;
    if (!stacks->missing_frames) {
        note_full(stacks);
        stacks->missing_frames =
            find_or_add(stacks, (struct stack){.function = &MISSING_FRAMES}, G_MAXUINT);
    }
    model.caller = stacks->missing_frames;
    frame = find_or_add(stacks, model, stacks->room + MAX_SHORT_STACKS);
    return frame ? frame : model.caller;
}

static struct cache_entry *cache_entry_for(uint64_t hash)
{
    static GPrivate owner = G_PRIVATE_INIT(g_free);
    static _Thread_local struct cache_entry *cache;

    if (G_UNLIKELY(!cache))
        g_private_set(&owner, cache = g_new0(struct cache_entry, 1 << CACHE_BITS));
    return &cache[hash >> (64 - CACHE_BITS)];
}

const struct stack *stack_table_add_call(struct stack_table *stacks, const struct stack *caller,
                                         const struct function *function)
{
    const uint64_t hash =
        hash_combine(hash_combine(stacks->seed, (uint64_t)caller), (uint64_t)function);
    struct cache_entry *entry = cache_entry_for(hash);

    if (entry->hash != hash)
        *entry = (struct cache_entry){hash, intern(stacks, (struct stack){caller, function})};
    return entry->stack;
}

const struct stack *stack_table_add_address(struct stack_table *stacks, const struct stack *caller,
                                            const struct module *module, uint64_t return_address)
{
    const uint64_t hash =
        hash_combine(hash_combine(hash_combine(stacks->seed, (uint64_t)caller), (uint64_t)module),
                     return_address);
    struct cache_entry *entry = cache_entry_for(hash);

    if (entry->hash != hash)
        *entry = (struct cache_entry){
            hash, intern(stacks, (struct stack){caller, NULL, module, return_address})};
    return entry->stack;
}

const struct stack *stack_table_add_gap(struct stack_table *stacks, const struct stack *caller)
{
    return stack_table_add_call(stacks, caller, &MISSING_FRAMES);
}

/* Returns the same calls, with the return addresses from index `first` on. */
static const struct stack *add_call_returns(struct stack_table *stacks, const struct stack *calls,
                                            const struct backtrace *backtrace, size_t first)
{
    g_autoptr(GArray) found = find_call_returns(calls, backtrace, first);

    for (guint i = found->len; i-- > 0;) {
        struct stack call = g_array_index(found, struct stack, i);
        if (i + 1 < found->len)
            call.caller = calls;
        calls = intern(stacks, call);
    }
    return calls;
}

static const struct stack *add_return_addresses(struct stack_table *stacks,
                                                const struct stack *stack,
                                                const struct backtrace *backtrace)
{
    struct mapping mapping;
    size_t count = 1;

    while (count < backtrace->count && !(backtrace->addresses[count - 1] & BACKTRACE_JOINS_CALLS))
        count++;
    if (count < backtrace->count)
        stack = add_call_returns(stacks, stack, backtrace, count - 1);
    else if (backtrace->addresses[count - 1] & BACKTRACE_CUT)
        stack = stack_table_add_gap(stacks, stack);
    for (size_t i = count; i-- > 0;) {
        const uint64_t address = backtrace->addresses[i] & SLOT_VALUE_MASK;
        if (address_space_find(backtrace->space, address, backtrace->ticks, &mapping))
            stack =
                intern(stacks, (struct stack){stack, NULL, mapping.module, address - mapping.bias});
        else
            stack = stack_table_add_call(stacks, stack, stacks->unknown);
    }
    return stack;
}

/* A sum of products, so that no multiplication waits for the one before. */
static uint64_t hash_addresses(const uint64_t *addresses, size_t count, uint64_t salt)
{
    uint64_t hash = 0;

    for (size_t i = 0; i < count; i++, salt += HASH_MULTIPLIER) {
        const unsigned __int128 product =
            (unsigned __int128)(addresses[i] ^ salt) * (addresses[i] ^ ~(salt << 29 | salt >> 35));
        hash += (uint64_t)product ^ (uint64_t)(product >> 64);
    }
    return hash;
}

const struct stack *stack_table_add_backtrace(struct stack_table *stacks,
                                              const struct stack *caller,
                                              const struct backtrace *backtrace)
{
    const uint64_t salt =
        hash_combine(hash_combine(stacks->seed, backtrace->generation_id), (uint64_t)caller);
    const uint64_t hash = hash_addresses(backtrace->addresses, backtrace->count, salt);
    struct cache_entry *entry = cache_entry_for(hash);

    if (G_UNLIKELY(entry->hash != hash)) {
        const struct stack *stack = add_return_addresses(stacks, caller, backtrace);
        *entry = (struct cache_entry){hash, stack};
    }
    return entry->stack;
}
