#include "manager/shm/ring_buffer.h"

#include <string.h>
#include <sys/mman.h>

enum { PAGE_SLOTS = 256, MOST_TRIES = 3 };

void rings_freeze(struct control *control)
{
    atomic_store(&control->rings_frozen, 1);
}

void rings_thaw(struct control *control)
{
    if (atomic_exchange(&control->rings_frozen, 0))
        futex_wake(&control->rings_frozen, INT_MAX);
}

void rings_thaw_if_forgotten(struct control *control, bool *were_frozen)
{
    if (*were_frozen)
        rings_thaw(control);
    *were_frozen = atomic_load(&control->rings_frozen);
}

static struct slot *half_of(struct lane *lane, uint32_t half_slots, uint32_t which)
{
    return &lane->slots[half_start(half_slots, which)];
}

/* Reading a page that was never written would allocate it. */
static uint32_t slots_ever_written(const struct slot *half, uint32_t half_slots)
{
    uint32_t count = 0;

    while (count < half_slots && atomic_load_explicit(&half[count].word, memory_order_relaxed))
        count += PAGE_SLOTS;
    return count == 0 ? 0 : MIN(count + PAGE_SLOTS, half_slots + HALF_MARGIN_SLOTS);
}

/* Backwards, towards the writer and past it, so that whatever is copied as written has nothing
 * unwritten before it. */
static void copy_half(struct slot *to, const struct slot *from, uint32_t half_slots)
{
    for (uint32_t i = slots_ever_written(from, half_slots); i-- > 0;) {
        atomic_init(&to[i].word, atomic_load_explicit(&from[i].word, memory_order_acquire));
        atomic_init(&to[i].data, atomic_load_explicit(&from[i].data, memory_order_relaxed));
    }
}

struct lane *ring_copy(struct lane *lane, uint32_t half_slots)
{
    struct lane *copy = g_malloc0(lane_size(half_slots));
    const struct slot *even = half_of(lane, half_slots, 0), *odd = half_of(lane, half_slots, 1);

    /* The thread may have been about to start on a half as the rings froze. */
    for (int tries = 0; tries < MOST_TRIES; tries++) {
        const uint64_t even_header = even->word, odd_header = odd->word;
        copy_half(half_of(copy, half_slots, 0), even, half_slots);
        copy_half(half_of(copy, half_slots, 1), odd, half_slots);
        /* Or a load of the copy could be served after the headers have been found unchanged. */
        atomic_thread_fence(memory_order_acquire);
        if (even->word == even_header && odd->word == odd_header)
            break;
    }
    memcpy(copy, lane, offsetof(struct lane, shadow));
    return copy;
}

void ring_release(struct lane *lane, uint32_t half_slots)
{
    const size_t kept = block_size(sizeof *lane);

    madvise((char *)lane + kept, lane_size(half_slots) - kept, MADV_REMOVE);
}

struct lane_progress lane_progress(struct lane *lane, uint32_t half_slots)
{
    const struct slot *even = half_of(lane, half_slots, 0), *odd = half_of(lane, half_slots, 1);
    const struct slot *half = odd->word && odd->data > even->data ? odd : even;
    const uint64_t header = half->word;
    const uint32_t capacity = MIN((uint32_t)header, half_slots);
    uint32_t used = 0;

    for (uint32_t step = PAGE_SLOTS; step > 0; step /= PAGE_SLOTS)
        while (used + step <= capacity && half[used + step - 1].word &&
               slot_lap(half[used + step - 1].word) == slot_lap(header))
            used += step;
    return (struct lane_progress){(uint32_t)half->data, lane->slots_filled + used};
}
