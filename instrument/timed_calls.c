#include "instrument/timed_calls.h"

#include "instrument/filtered_calls.h"
#include "libprofile/shadow_stack.h"
#include "protocol/ticks.h"

static ALWAYS_INLINE bool try_write(struct recorder *recorder, struct lane *lane,
                                    enum event_kind kind, uint64_t function)
{
    return LIKELY(recorder_try_write(recorder, lane, cycles_now(), slot_word(kind, 0) | function));
}

__attribute__((aligned(CACHE_LINE))) void enter_timed(uint64_t function, uint64_t stack_pointer,
                                                      struct recorder *recorder)
{
    const _Atomic uint64_t *home = &recorder->filter.table->entries[action_home(function)];
    struct lane *lane = recorder->lane;

    if (LIKELY(atomic_load_explicit(home, memory_order_relaxed) == 0) &&
        try_write(recorder, lane, EVENT_ENTER, function))
        shadow_push(lane, function, stack_pointer);
    else
        enter_filtered(function, stack_pointer, recorder);
}

__attribute__((aligned(CACHE_LINE))) void exit_timed(uint64_t function, struct recorder *recorder)
{
    struct lane *lane = recorder->lane;
    const uint32_t top = shadow_depth(lane) - 1;

    if (LIKELY(top < SHADOW_FRAMES) && LIKELY(top >= recorder->timed_depth) &&
        LIKELY(lane->shadow[top].function == function) &&
        try_write(recorder, lane, EVENT_EXIT, function))
        shadow_set_depth(lane, top);
    else
        exit_filtered(function, recorder);
}
