#include "instrument/probe_cost.h"

#include <sys/mman.h>

#include "instrument/functions.h"
#include "libprofile/clock.h"
#include "libprofile/memory.h"
#include "libprofile/process.h"
#include "libprofile/recorder.h"
#include "libprofile/signals.h"

/* The best round counts: the others met a page fault, a cold cache or an interrupt. */
enum { CALLS = 128, ROUNDS = 8, SLOTS = 2 * CALLS };

struct workbench {
    struct recorder recorder;
    alignas(struct lane) char lane[sizeof(struct lane) + SLOTS * sizeof(struct slot)];
};

static NOINLINE void empty_call(void)
{
    __cyg_profile_func_enter((void *)empty_call, NULL);
    __cyg_profile_func_exit((void *)empty_call, NULL);
}

static struct probe_cost_request time_round(struct recorder *recorder)
{
    struct probe_cost_request cost = {.calls = CALLS};
    const struct slot *slots = recorder->lane->slots;

    recorder->cursor = -(uint64_t)SLOTS << CURSOR_USED_SHIFT | offsetof(struct lane, slots);
    uint64_t began = ticks_now();
    for (int i = 0; i < CALLS; i++)
        empty_call();
    cost.total_ticks = ticks_now() - began;
    for (int i = 0; i < SLOTS; i += 2)
        cost.inside_ticks += slots[i + 1].data - slots[i].data;
    return cost;
}

void probe_cost_measure(void)
{
    struct workbench *bench = private_memory(sizeof *bench);
    struct probe_cost_request best = {.total_ticks = UINT64_MAX};

    if (!bench)
        return;
    struct recorder *recorder = &bench->recorder;
    recorder->lane = (struct lane *)bench->lane;
    recorder->orders.categories = category_bit(CATEGORY_FUNCTION);
    recorder->lane->gate = recorder->gate = tick_source == TICKS_CYCLES ? GATE_FAST : GATE_GENERAL;

    uint64_t mask = signals_block();
    struct recorder *own = this_recorder;
    this_recorder = recorder;
    for (int round = 0; round < ROUNDS; round++) {
        struct probe_cost_request cost = time_round(recorder);
        best = cost.total_ticks < best.total_ticks ? cost : best;
    }
    this_recorder = own;
    signals_restore(mask);

    KERNEL(munmap, bench, sizeof *bench);
    process_request(REQUEST_PROBE_COST, &best, sizeof best, NULL, 0);
}
