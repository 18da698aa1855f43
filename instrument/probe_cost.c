#include "instrument/probe_cost.h"

#include "instrument/functions.h"
#include "libprofile/buffer/pending_event.h"
#include "libprofile/buffer/subbuffers.h"
#include "libprofile/sys/clock.h"

/* The best round counts: the others met a cold cache or an interrupt. */
enum { CALLS = 64, ROUNDS = 3, SLOTS = 2 * CALLS, HALVES_BETWEEN_SAMPLES = 4 };

/* One thread at a time; another that comes meanwhile goes without its sample. */
static struct {
    atomic_flag in_use;
    struct recorder recorder;
    alignas(struct lane) char lane[sizeof(struct lane) + SLOTS * sizeof(struct slot)];
} workbench;

static NOINLINE void empty_call(void)
{
    __cyg_profile_func_enter((void *)empty_call, NULL);
    __cyg_profile_func_exit((void *)empty_call, NULL);
}

static struct probe_cost_payload time_round(struct recorder *recorder)
{
    struct probe_cost_payload cost = {0};
    const struct slot *slots = recorder->lane->slots;

    recorder->cursor = -(uint64_t)SLOTS << CURSOR_USED_SHIFT | offsetof(struct lane, slots);
    const uint64_t began = ticks_now();
    for (int i = 0; i < CALLS; i++)
        empty_call();
    cost.total_ticks = (uint32_t)(ticks_now() - began);
    for (int i = 0; i < SLOTS; i += 2)
        cost.inside_ticks += (uint32_t)(slots[i + 1].data - slots[i].data);
    return cost;
}

static struct probe_cost_payload measure(void)
{
    struct recorder *own = this_recorder, *recorder = &workbench.recorder;
    struct probe_cost_payload best = {.total_ticks = UINT32_MAX};

    recorder->lane = (struct lane *)workbench.lane;
    recorder->orders.categories = category_bit(CATEGORY_FUNCTION);
    recorder->lane->gate = recorder->gate = tick_source == TICKS_CYCLES ? GATE_FAST : GATE_GENERAL;
    this_recorder = recorder;
    for (int round = 0; round < ROUNDS; round++) {
        const struct probe_cost_payload cost = time_round(recorder);
        best = cost.total_ticks < best.total_ticks ? cost : best;
    }
    this_recorder = own;
    return best;
}

/* A ring keeps only its last two halves, so each of those needs a sample. A thread that shares
 * `this_recorder` with guests must leave it alone. */
static void sample(struct recorder *recorder)
{
    if (recorder != this_recorder ||
        !(recorder->orders.categories & category_bit(CATEGORY_FUNCTION)) ||
        (recorder->half.awaits_save && recorder->half.wrap_count % HALVES_BETWEEN_SAMPLES != 0) ||
        atomic_flag_test_and_set(&workbench.in_use))
        return;
    const struct probe_cost_payload cost = measure();
    atomic_flag_clear(&workbench.in_use);
    draft_try_write(recorder, &(struct draft){ticks_now(), slot_word(EVENT_PROBE_COST, CALLS),
                                              (const char *)&cost, sizeof cost});
}

void probe_cost_start(void)
{
    halves_set_interlude(sample);
}
