#include "manager/shm/ring_buffer.h"

#include <string.h>
#include <sys/mman.h>

enum { PAGE_SLOTS = 256, MAX_TRIES = 3 };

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

static struct slot *subbuffer_of(struct thread_buffer *buffer, uint32_t subbuffer_slots,
                                 uint32_t which)
{
    return &buffer->slots[subbuffer_start(subbuffer_slots, which)];
}

/* Reading a page that was never written would allocate it. */
static uint32_t slots_ever_written(const struct slot *subbuffer, uint32_t subbuffer_slots)
{
    uint32_t count = 0;

    while (count < subbuffer_slots &&
           atomic_load_explicit(&subbuffer[count].word, memory_order_relaxed))
        count += PAGE_SLOTS;
    return count == 0 ? 0 : MIN(count + PAGE_SLOTS, subbuffer_slots + SUBBUFFER_MARGIN_SLOTS);
}

/* Copies from the last slot to the first, so that any slot that is copied as written has only
 * written slots before it. */
static void copy_subbuffer(struct slot *to, const struct slot *from, uint32_t subbuffer_slots)
{
    for (uint32_t i = slots_ever_written(from, subbuffer_slots); i-- > 0;) {
        /* Pairs with the release in slot_commit. */
        atomic_init(&to[i].word, atomic_load_explicit(&from[i].word, memory_order_acquire));
        atomic_init(&to[i].data, atomic_load_explicit(&from[i].data, memory_order_relaxed));
    }
}

struct thread_buffer *ring_copy(struct thread_buffer *buffer, uint32_t subbuffer_slots)
{
    struct thread_buffer *copy = g_malloc0(thread_buffer_size(subbuffer_slots));
    const struct slot *even = subbuffer_of(buffer, subbuffer_slots, 0),
                      *odd = subbuffer_of(buffer, subbuffer_slots, 1);

    /* The thread may have been about to start on a sub-buffer as the rings froze. */
    for (int tries = 0; tries < MAX_TRIES; tries++) {
        const uint64_t even_header = even->word, odd_header = odd->word;
        copy_subbuffer(subbuffer_of(copy, subbuffer_slots, 0), even, subbuffer_slots);
        copy_subbuffer(subbuffer_of(copy, subbuffer_slots, 1), odd, subbuffer_slots);
        /* Keeps the copy's loads before the check of the headers. Pairs with the fence that follows
         * the writing of a header in libprofile/buffer/subbuffers.c. */
        atomic_thread_fence(memory_order_acquire);
        if (even->word == even_header && odd->word == odd_header)
            break;
    }
    memcpy(copy, buffer, offsetof(struct thread_buffer, shadow));
    return copy;
}

void ring_release(struct thread_buffer *buffer, uint32_t subbuffer_slots)
{
    const size_t kept = block_size(sizeof *buffer);

    madvise((char *)buffer + kept, thread_buffer_size(subbuffer_slots) - kept, MADV_REMOVE);
}

struct buffer_progress buffer_progress(struct thread_buffer *buffer, uint32_t subbuffer_slots)
{
    const struct slot *even = subbuffer_of(buffer, subbuffer_slots, 0),
                      *odd = subbuffer_of(buffer, subbuffer_slots, 1);
    const struct slot *subbuffer = odd->word && odd->data > even->data ? odd : even;
    const uint64_t header = subbuffer->word;
    const uint32_t capacity = MIN((uint32_t)header, subbuffer_slots);
    uint32_t used = 0;

    for (uint32_t step = PAGE_SLOTS; step > 0; step /= PAGE_SLOTS)
        while (used + step <= capacity && subbuffer[used + step - 1].word &&
               slot_generation(subbuffer[used + step - 1].word) == slot_generation(header))
            used += step;
    return (struct buffer_progress){(uint32_t)subbuffer->data, buffer->slots_filled + used};
}
