/* A profile from events, against figures kept while the calls were made up. */
#include <criterion/criterion.h>

#include "analysis/slices/profile_events.h"

enum { FUNCTIONS = 6, THREADS = 3 };
enum order { PARENT_FIRST, CHILDREN_FIRST, BEGIN_END, MIXED };

static const char *const NAMES[FUNCTIONS] = {"0", "1", "2", "3", "4", "5"};

struct invention {
    GRand *random;
    enum order order;
    GArray *records;
    uint64_t tid, now, calls;
    unsigned active[FUNCTIONS];
    struct profile_function expected[FUNCTIONS];
};

static struct fxt_record event(enum fxt_event_type type, uint64_t tid, const char *name,
                               uint64_t start, uint64_t end)
{
    return (struct fxt_record){FXT_EVENT, .time = start, .thread = {1, tid},
                               .name = fxt_string(name), .event = {type, end}};
}

static void feed(struct slice_set *set, enum fxt_event_type type, const char *name, uint64_t start,
                 uint64_t end)
{
    struct fxt_record record = event(type, 1, name, start, end);
    slice_set_feed(set, &record);
}

static struct profile *finish(struct slice_set *set)
{
    slice_set_finish(set);
    struct profile *profile = profile_from_slices(set, NULL, NULL);
    cr_assert_not_null(profile);
    slice_set_free(set);
    return profile;
}

static void record_call(struct invention *made, unsigned place, const char *name, uint64_t start)
{
    bool pair = made->order == BEGIN_END || (made->order == MIXED && g_rand_boolean(made->random));
    struct fxt_record first =
        event(pair ? FXT_EVENT_BEGIN : FXT_EVENT_COMPLETE, made->tid, name, start, made->now);
    struct fxt_record end = event(FXT_EVENT_END, made->tid, NULL, made->now, 0);
    g_array_insert_val(made->records, made->order == CHILDREN_FIRST ? made->records->len : place,
                       first);
    if (pair)
        g_array_append_val(made->records, end);
}

/* Unless the order is mixed, calls often start or end in the same nanosecond as another. */
static uint64_t invent_call(struct invention *made, unsigned depth)
{
    unsigned function = g_rand_int(made->random) % FUNCTIONS, place = made->records->len;
    unsigned gap = made->order == MIXED, lead = g_rand_int(made->random) % 2;
    made->now += gap;
    uint64_t start = made->now, calls_before = ++made->calls, children_ns = 0;
    made->now += lead;
    made->active[function]++;
    for (unsigned n = depth < 7 ? g_rand_int(made->random) % 4 : 0; n > 0; n--)
        children_ns += invent_call(made, depth + 1);
    made->now += (lead ? 0 : 1) + gap + g_rand_int(made->random) % 2 * 100;
    record_call(made, place, NAMES[function], start);

    struct profile_function *expected = &made->expected[function];
    uint64_t duration = made->now - start;
    expected->min_ns = expected->calls++ ? MIN(expected->min_ns, duration) : duration;
    expected->max_ns = MAX(expected->max_ns, duration);
    expected->self_ns += duration - children_ns;
    if (--made->active[function] == 0) {
        expected->total_ns += duration;
        expected->nested_calls += made->calls - calls_before;
    }
    return duration;
}

static void check_order(enum order order)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(order);
    g_autoptr(GArray) records = g_array_new(FALSE, FALSE, sizeof(struct fxt_record));
    struct invention made = {random, order, records};
    for (unsigned round = 0; round < 100; round++) {
        made.tid = round % THREADS;
        made.now = round / THREADS * 1000000; /* so threads overlap */
        invent_call(&made, 0);
    }
    struct slice_set *set = slice_set_new();
    for (unsigned i = 0; records->len > 0 && i < records->len; i += order != MIXED) {
        unsigned pick = order == MIXED ? g_rand_int(random) % records->len : i;
        slice_set_feed(set, &g_array_index(records, struct fxt_record, pick));
        if (order == MIXED)
            g_array_remove_index_fast(records, pick);
    }

    struct profile *profile = finish(set);
    cr_expect_eq(profile->run.calls_seen, made.calls);
    cr_expect_eq(profile->threads->len, THREADS);
    cr_expect_eq(profile->notes->len, 0);
    cr_assert_eq(profile->functions->len, FUNCTIONS);
    for (unsigned i = 0; i < FUNCTIONS; i++) {
        const struct profile_function *found = PROFILE_ROW(profile->functions, function, i);
        const struct profile_function *expected = &made.expected[found->symbol.name[0] - '0'];
        cr_expect_eq(found->calls, expected->calls);
        cr_expect_eq(found->total_ns, expected->total_ns);
        cr_expect_eq(found->self_ns, expected->self_ns);
        cr_expect_eq(found->min_ns, expected->min_ns);
        cr_expect_eq(found->max_ns, expected->max_ns);
        cr_expect_eq(found->nested_calls, expected->nested_calls);
    }
    profile_free(profile);
}

Test(events, parents_first)
{
    check_order(PARENT_FIRST);
}

Test(events, children_first)
{
    check_order(CHILDREN_FIRST);
}

Test(events, begins_and_ends)
{
    check_order(BEGIN_END);
}

Test(events, both_kinds_shuffled)
{
    check_order(MIXED);
}

Test(events, what_does_not_nest_is_counted_and_noted)
{
    struct slice_set *set = slice_set_new();
    feed(set, FXT_EVENT_END, NULL, 5, 0);
    feed(set, FXT_EVENT_COMPLETE, "early", 10, 30);
    feed(set, FXT_EVENT_COMPLETE, "late", 20, 50);
    feed(set, FXT_EVENT_BEGIN, "endless", 60, 0);
    feed(set, FXT_EVENT_INSTANT, "last", 100, 0);
    struct profile *profile = finish(set);
    cr_assert_eq(profile->functions->len, 3);
    cr_expect_eq(PROFILE_ROW(profile->functions, function, 1)->total_ns, 30);
    cr_expect_eq(PROFILE_ROW(profile->functions, function, 2)->total_ns, 40);
    cr_expect_eq(profile->notes->len, 3);
    profile_free(profile);
}

Test(events, paths_past_the_cap_fold_and_functions_stay_exact)
{
    const uint64_t depth = PROFILE_EVENTS_MAX_NODES + 1000;
    struct slice_set *set = slice_set_new();
    for (uint64_t level = depth; level-- > 0;)
        feed(set, FXT_EVENT_COMPLETE, "descend", level, 2 * depth - level);
    struct profile *profile = finish(set);
    cr_expect_eq(PROFILE_ROW(profile->functions, function, 0)->calls, depth);
    cr_expect_eq(PROFILE_ROW(profile->functions, function, 0)->total_ns, 2 * depth);
    cr_assert_eq(profile->nodes->len, PROFILE_EVENTS_MAX_NODES + 1);
    const struct profile_node *folded = PROFILE_ROW(profile->nodes, node, PROFILE_EVENTS_MAX_NODES);
    cr_expect_eq(folded->function, PROFILE_FOLDED);
    cr_expect_eq(folded->self_ns, 2000);
    profile_free(profile);
}
