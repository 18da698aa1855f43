#include "instrument/probe_cost.h"

#include "instrument/functions.h"
#include "libprofile/buffer/pending_event.h"
#include "libprofile/buffer/subbuffers.h"
#include "libprofile/sys/clock.h"

/* The best round counts: the others met a cold cache or an interrupt. */
enum { CALLS = 64, ROUNDS = 3, SLOTS = 2 * CALLS, SUBBUFFERS_BETWEEN_SAMPLES = 4 };

/* One thread at a time; another that comes meanwhile goes without its sample. */
static struct {
    atomic_flag in_use;
    struct recorder recorder;
    alignas(struct thread_buffer) char buffer[sizeof(struct thread_buffer) +
                                              SLOTS * sizeof(struct slot)];
} workbench;

static NOINLINE void empty_call(void)
{
    __cyg_profile_func_enter((void *)empty_call, NULL);
    __cyg_profile_func_exit((void *)empty_call, NULL);
}

static struct probe_cost_payload time_round(struct recorder *recorder)
{
    struct probe_cost_payload cost = {0};
    const struct slot *slots = recorder->buffer->slots;

    recorder->cursor =
        -(uint64_t)SLOTS << CURSOR_USED_SHIFT | offsetof(struct thread_buffer, slots);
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

    recorder->buffer = (struct thread_buffer *)workbench.buffer;
    recorder->config.categories = category_bit(CATEGORY_FUNCTION);
    recorder->buffer->hook_mode = recorder->hook_mode =
        tick_source == TICKS_CYCLES ? HOOK_MODE_FAST : HOOK_MODE_GENERAL;
    this_recorder = recorder;
    for (int round = 0; round < ROUNDS; round++) {
        const struct probe_cost_payload cost = time_round(recorder);
        best = cost.total_ticks < best.total_ticks ? cost : best;
    }
    this_recorder = own;
    return best;
}

/* A ring keeps only its last two sub-buffers, so each of those needs a sample. A thread that shares
 * `this_recorder` with guests must leave it alone. */
static void sample(struct recorder *recorder)
{
    if (recorder != this_recorder ||
        !(recorder->config.categories & category_bit(CATEGORY_FUNCTION)) ||
        (recorder->subbuffer.awaits_save &&
         recorder->subbuffer.wrap_count % SUBBUFFERS_BETWEEN_SAMPLES != 0) ||
        atomic_flag_test_and_set(&workbench.in_use))
        return;
    const struct probe_cost_payload cost = measure();
    atomic_flag_clear(&workbench.in_use);
    draft_try_write(recorder, &(struct draft){ticks_now(), slot_word(EVENT_PROBE_COST, CALLS),
                                              (const char *)&cost, sizeof cost});
}

void probe_cost_start(void)
{
    subbuffers_set_interlude(sample);
}
