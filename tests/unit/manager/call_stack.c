/* The fast way guesses at nodes, so it is held against the general way, which does not. */
#include <criterion/criterion.h>

#include "manager/events/families.h"
#include "manager/state/call_stack.h"

enum {
    FUNCTIONS = 6,
    MAP_GENERATIONS = 2,
    SLOTS_PER_MAP = 5000,
    SLOTS = 40 * SLOTS_PER_MAP,
    DEEPEST = 9,
    GENERATION = 7
};

static struct function functions[FUNCTIONS];
static struct slot slots[SLOTS];
static uint64_t calls_of_pair[FUNCTIONS + 1][FUNCTIONS];

/* An address means another function in each map generation. */
static uint64_t address_of(unsigned function, unsigned map_generation)
{
    return 0x1000 + 16 * (uint64_t)((function + map_generation) % FUNCTIONS);
}

/* Most calls are as the last time, as in a real program. */
static void invent_calls(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    unsigned open[DEEPEST + 1] = {FUNCTIONS}, depth = 0;

    for (unsigned i = 0, ticks = 0; i < SLOTS; i++) {
        const unsigned map_generation = i / SLOTS_PER_MAP % MAP_GENERATIONS;
        const bool enters = depth == 0 || (depth < DEEPEST && g_rand_boolean(random) &&
                                           depth + 2 <= SLOTS_PER_MAP - i % SLOTS_PER_MAP);
        if (enters) {
            const unsigned callee = g_rand_int_range(random, 0, 4)
                                        ? (open[depth] + 1) % FUNCTIONS
                                        : (unsigned)g_rand_int_range(random, 0, FUNCTIONS);
            calls_of_pair[open[depth]][callee]++;
            open[++depth] = callee;
        }
        slots[i].data = ticks += (unsigned)g_rand_int_range(random, 0, 50);
        slots[i].word =
            slot_word(enters ? EVENT_ENTER : EVENT_EXIT, address_of(open[depth], map_generation)) |
            (uint64_t)GENERATION << SLOT_GENERATION_SHIFT;
        depth -= !enters;
    }
}

static void enter_map_generation(struct profile_shard *shard, unsigned map_generation)
{
    shard_set_map_generation(shard, map_generation + 1);
    for (unsigned i = 0; i < FUNCTIONS; i++) {
        const uint64_t key = address_of(i, map_generation) | shard->map_tag;
        *shard_address_entry(shard, key) =
            (struct address_entry){key, shard_function_stats(shard, &functions[i])};
    }
}

/* Returns how many slots went the fast way. */
static size_t count(struct recording *recording, unsigned room_in_tree, bool quickly)
{
    const struct time_piece window = {0, UINT32_MAX, 1000, UINT64_C(1) << (TIME_SLOPE_BITS - 1)};
    struct process_state *process = process_state_new(recording, NULL, 1, NULL);
    struct track *track = track_new(process->info, 1);
    struct call_stack stack = {process, shard_pool_borrow(recording_shards(recording), NULL)};
    size_t general = 0;

    recording_shards(recording)->tree_nodes = MAX_TREE_NODES - room_in_tree;
    call_stack_attach(&stack, track);
    for (const struct slot *slot = slots; slot < slots + SLOTS;) {
        const struct slot *end = slot + SLOTS_PER_MAP;
        enter_map_generation(stack.shard,
                             (unsigned)(slot - slots) / SLOTS_PER_MAP % MAP_GENERATIONS);
        for (;
             (slot = quickly ? call_stack_run(&stack, &window, GENERATION, slot, end) : slot) < end;
             slot++, general++) {
            track->time = next_time(track->time, time_piece_at(&window, slot->data));
            (slot_kind(slot->word) == EVENT_ENTER ? call_stack_enter : call_stack_exit)(
                &stack, slot->word & SLOT_VALUE_MASK);
        }
    }
    cr_assert_eq(track_depth(track), 0);
    call_stack_detach(&stack);
    track_unref(track);
    process_state_free(process);
    return SLOTS - general;
}

static void assert_same_node(const struct node *a, const struct node *b)
{
    cr_assert(a->stats->function == b->stats->function && a->is_folded == b->is_folded);
    cr_assert(a->calls == b->calls && a->total_ns == b->total_ns);
    cr_assert_eq(a->children_ns, b->children_ns);
    cr_assert_eq(a->stats->total_ns, b->stats->total_ns);
    cr_assert_eq(a->stats->nested_calls, b->stats->nested_calls);
    cr_assert_eq(histogram_percentile(&a->stats->durations, 50),
                 histogram_percentile(&b->stats->durations, 50));
}

static void compare(unsigned room_in_tree)
{
    struct settings settings;
    uint64_t counted[FUNCTIONS + 1][FUNCTIONS] = {0};

    for (uint32_t i = 0; i < FUNCTIONS; i++)
        functions[i].id = i;
    invent_calls();
    settings_init(&settings);
    settings.budget = 1000;
    struct recording *fast = recording_new(&settings, NULL, EVENT_FAMILIES),
                     *general = recording_new(&settings, NULL, EVENT_FAMILIES);
    cr_assert_gt(count(fast, room_in_tree, true), SLOTS * 9 / 10);
    count(general, room_in_tree, false);

    const GPtrArray *nodes = ((struct profile_shard *)recording_shards(fast)->all->pdata[0])->nodes;
    const GPtrArray *expected =
        ((struct profile_shard *)recording_shards(general)->all->pdata[0])->nodes;
    cr_assert_eq(nodes->len, expected->len);
    for (guint i = 0; i < nodes->len; i++) {
        const struct node *node = nodes->pdata[i];
        const struct function *caller = node->parent->stats->function;
        assert_same_node(node, expected->pdata[i]);
        counted[caller ? caller->id : FUNCTIONS][node->stats->function->id] += node->calls;
    }
    cr_assert_arr_eq(counted, calls_of_pair, sizeof counted);
    cr_assert_eq(timeline_calls(recording_timeline(fast)),
                 timeline_calls(recording_timeline(general)));
    recording_free(fast);
    recording_free(general);
}

Test(call_stack, both_ways_build_the_same_tree)
{
    compare(MAX_TREE_NODES);
}

Test(call_stack, both_ways_fold_the_same_paths)
{
    compare(100);
}
