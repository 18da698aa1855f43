#include "instrument/calls/probe_cost.h"

#include "instrument/calls/compiler_hooks.h"
#include "instrument/calls/stub_hooks.h"
#include "libprofile/buffer/pending_event.h"
#include "libprofile/buffer/subbuffers.h"
#include "libprofile/process/thread_writer.h"
#include "libprofile/sys/clock.h"
#include "libprofile/sys/side_stack.h"
#include "libprofile/sys/stub_areas.h"

/* The fastest round counts, since the others met a cold cache or an interrupt. */
enum { CALLS = 64, ROUNDS = 3, SLOTS = 2 * CALLS, SUBBUFFERS_BETWEEN_SAMPLES = 4 };

/* One thread uses this at a time, and another that comes meanwhile skips its sample. Only `sample`
 * takes and releases `in_use`. */
static struct {
    atomic_flag in_use;
    struct buffer_writer writer;
    alignas(struct thread_buffer) char buffer[sizeof(struct thread_buffer) +
                                              SLOTS * sizeof(struct slot)];
} calibration;

static NOINLINE void empty_call(void)
{
    __cyg_profile_func_enter((void *)empty_call, NULL);
    __cyg_profile_func_exit((void *)empty_call, NULL);
}

static struct probe_cost_payload time_round(struct buffer_writer *writer)
{
    struct probe_cost_payload cost = {0};
    const struct slot *slots = writer->buffer->slots;

    writer->cursor = -(uint64_t)SLOTS << CURSOR_USED_SHIFT | offsetof(struct thread_buffer, slots);
    const uint64_t began = ticks_now();
    if (process_is_patched())
        for (int i = 0; i < CALLS; i++)
            empty_patched_function();
    else
        for (int i = 0; i < CALLS; i++)
            empty_call();
    cost.total_ticks = (uint32_t)(ticks_now() - began);
    for (int i = 0; i < SLOTS; i += 2)
        cost.inside_ticks += (uint32_t)(slots[i + 1].data - slots[i].data);
    return cost;
}

static struct probe_cost_payload measure(void)
{
    struct buffer_writer *own = this_writer, *writer = &calibration.writer;
    struct probe_cost_payload best = {.total_ticks = UINT32_MAX};
    const uint64_t paused_below = stubs_paused_below;

    writer->buffer = (struct thread_buffer *)calibration.buffer;
    writer->config.categories = category_bit(CATEGORY_FUNCTION);
    writer->buffer->hook_mode = writer->hook_mode =
        tick_source == TICKS_CYCLES ? HOOK_MODE_FAST : HOOK_MODE_GENERAL;
    this_writer = writer;
    stubs_paused_below = 0;
    for (int round = 0; round < ROUNDS; round++) {
        const struct probe_cost_payload cost = time_round(writer);
        best = cost.total_ticks < best.total_ticks ? cost : best;
    }
    stubs_paused_below = paused_below;
    this_writer = own;
    return best;
}

/* A circular buffer keeps only its last two sub-buffers, so each one needs a sample. A thread in a
 * VM group takes none, since measuring changes `this_writer`, which the group shares. */
static void sample(struct buffer_writer *writer)
{
    if (writer != this_writer || !(writer->config.categories & category_bit(CATEGORY_FUNCTION)) ||
        (writer->subbuffer.awaits_save &&
         writer->subbuffer.wrap_count % SUBBUFFERS_BETWEEN_SAMPLES != 0) ||
        atomic_flag_test_and_set(&calibration.in_use))
        return;
    const struct probe_cost_payload cost = measure();
    atomic_flag_clear(&calibration.in_use);
    pending_event_try_write(writer,
                            &(struct pending_event){ticks_now(), slot_word(EVENT_PROBE_COST, CALLS),
                                                    (const char *)&cost, sizeof cost});
}

void probe_cost_start(void)
{
    subbuffers_on_switch(sample);
}
