#include "manager/calls/call_returns.h"

#include "manager/util/locked.h"
#include "protocol/backtrace.h"
#include "support/patterns.h"

/* One function at a return address. */
struct native_frame {
    const struct module *module;
    uint64_t address;
    uint32_t inline_depth;
    const struct symbol *symbol;
};

static GArray *native_frames(const struct backtrace *backtrace, size_t first)
{
    GArray *frames = g_array_new(false, false, sizeof(struct native_frame));
    struct mapping mapping;

    for (size_t i = first; i < backtrace->count; i++) {
        const uint64_t address = backtrace->addresses[i] & SLOT_VALUE_MASK;
        if (!address_space_find(backtrace->space, address, backtrace->ticks, &mapping))
            continue;
        LOCKED(&backtrace->symbols->lock);
        unsigned count;
        const struct symbol *symbols =
            symbol_file_frames(mapping.module->file, address - mapping.bias, &count);
        for (unsigned j = 0; j < count; j++) {
            const struct native_frame frame = {mapping.module, address - mapping.bias,
                                               count - 1 - j, &symbols[j]};
            g_array_append_val(frames, frame);
        }
    }
    return frames;
}

/* Returns the index of the call's frame, from `first` on, or else the number of frames. Those that
 * it passes have no hooks, or are hidden. */
static guint frame_of_call(const GArray *frames, guint first, const struct function *function)
{
    while (first < frames->len &&
           !name_is_of_function(function->symbol.name,
                                g_array_index(frames, struct native_frame, first).symbol->name))
        first++;
    return first;
}

GArray *find_call_returns(const struct stack *calls, const struct backtrace *backtrace,
                          size_t first)
{
    g_autoptr(GArray) frames = native_frames(backtrace, first);
    GArray *found = g_array_new(false, false, sizeof(struct stack));
    bool has_skipped = false;

    for (guint next = 0; calls && calls->function->entry_module && next < frames->len;
         calls = calls->caller) {
        struct stack call = {calls->caller, calls->function};
        const guint index = frame_of_call(frames, next, calls->function);
        if (index < frames->len) {
            const struct native_frame *frame = &g_array_index(frames, struct native_frame, index);
            /* In a stripped module the address is for `symbolize`, which would list a skipped call
             * again if that was inlined here. */
            if (frame->symbol->file || (!frame->symbol->named && !has_skipped))
                call = (struct stack){calls->caller, calls->function, frame->module, frame->address,
                                      frame->inline_depth};
            next = index + 1;
        }
        has_skipped = index == frames->len;
        g_array_append_val(found, call);
    }
    return found;
}
