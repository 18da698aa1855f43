#include <criterion/criterion.h>

#include "manager/modules/address_space.h"
#include "manager/state/sequencer.h"
#include "manager/util/timebase.h"

Test(timebase, follows_the_monotonic_clock_and_never_goes_back)
{
    enum { TOLERANCE_NS = 200000 };
    struct timebase *timebase = timebase_new(CLOCK_CHOICE_AUTO);
    uint64_t last = 0;

    for (int i = 0; i < 200; i++) {
        g_usleep(200);
        uint64_t before = clock_ns(CLOCK_MONOTONIC), now = timebase_now(timebase);
        cr_assert(now > last && now + TOLERANCE_NS > before &&
                  now < clock_ns(CLOCK_MONOTONIC) + TOLERANCE_NS);
        last = now;
    }
    timebase_free(timebase);
}

Test(timebase, refuses_ticks_from_outside_the_session)
{
    struct timebase *timebase = timebase_new(CLOCK_CHOICE_AUTO);
    struct time_piece piece;

    cr_expect(!timebase_find(timebase, 1, &piece));
    cr_expect(!timebase_find(timebase, UINT64_MAX, &piece));
    cr_expect(timebase_find(timebase, timebase_ticks_now(timebase), &piece));
    timebase_free(timebase);
}

static struct module *module_at(struct address_space *space, uint64_t address, uint64_t ticks)
{
    struct mapping mapping;

    return address_space_find(space, address, ticks, &mapping) ? mapping.module : NULL;
}

Test(address_space, an_address_means_what_it_did_at_the_time)
{
    struct module first, second;
    struct address_space *space = address_space_new(NULL);

    address_space_load(space, &(struct mapping){0x1000, 0x3000, 0x1000, &first});
    address_space_unload(space, 0x1000, 500);
    address_space_load(space, &(struct mapping){0x1000, 0x2000, 0x1000, &second});
    struct address_space *child = address_space_new(space);

    cr_expect_eq(module_at(space, 0x1800, 499), &first);
    cr_expect_eq(module_at(space, 0x1800, 500), &second);
    cr_expect_null(module_at(space, 0x2800, 500));
    cr_expect_eq(module_at(child, 0x1800, 600), &second);
    cr_expect_eq(address_space_generation(space, 499).end, 500);
    cr_expect_neq(address_space_generation(space, 499).id, address_space_generation(space, 500).id);
    cr_expect_neq(address_space_generation(child, 600).id, address_space_generation(space, 600).id);
    address_space_free(child);
    address_space_free(space);
}

static void spell(struct process_state *process, const struct ordered_event *ordered)
{
    (void)process;
    g_string_append_printf(ordered->pointer, "%d ", (int)ordered->ticks);
}

static void add_buffer(struct sequencer *sequencer, GString *applied, const uint64_t *ticks)
{
    g_autoptr(GArray) ordered_events = g_array_new(false, false, sizeof(struct ordered_event));

    for (; *ticks; ticks++) {
        struct ordered_event ordered = {.ticks = *ticks, .apply = spell, .pointer = applied};
        g_array_append_val(ordered_events, ordered);
    }
    sequencer_add(sequencer, ordered_events);
}

Test(sequencer, merges_buffers_up_to_the_watermark)
{
    g_autoptr(GString) applied = g_string_new(NULL);
    struct sequencer sequencer = {0};

    sequencer_init(&sequencer);
    add_buffer(&sequencer, applied, (uint64_t[]){2, 5, 9, 0});
    add_buffer(&sequencer, applied, (uint64_t[]){1, 4, 6, 0});
    sequencer_apply_until(&sequencer, NULL, 5);
    cr_expect_str_eq(applied->str, "1 2 4 5 ");
    add_buffer(&sequencer, applied, (uint64_t[]){7, 0});
    sequencer_apply_until(&sequencer, NULL, UINT64_MAX);
    cr_expect_str_eq(applied->str, "1 2 4 5 6 7 9 ");
    sequencer_clear(&sequencer);
}
