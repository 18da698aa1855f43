/* Unwinding. gcc calls the exit hook of each function that an exception leaves; clang does not, and
 * neither does C without -fexceptions.
 *
 * Wherever unwinding lands, to run destructors or to catch, the calls with a lower stack pointer
 * are over. Those with the same one were inlined there, and how many of them are alive is a
 * constant of the site: the manager reads it from the debug information, or else it is learned. */
#include <dlfcn.h>
#include <unwind.h>

#include "base/hash.h"
#include "instrument/calls/entry_checks.h"
#include "libprofile/buffer/shadow_stack.h"
#include "libprofile/process/process.h"
#include "libprofile/process/thread_writer.h"
#include "libprofile/stacks/skipped_calls.h"
#include "libprofile/sys/late_binding.h"
#include "libprofile/sys/real.h"

EXPORT void *__cxa_begin_catch(void *exception);

enum { SITE_BITS = 12, SITE_PROBES = 8, SITE_CALL_BITS = 16, SITE_CALL_MASK = 0xffff };

/* Each is a landing site's address, shifted left, and the most calls that can be alive in its
 * frame. */
static _Atomic uint64_t sites[1 << SITE_BITS];

static _Atomic uint64_t *entry_for(uint64_t site)
{
    const size_t home = hash_index(site, SITE_BITS);

    for (size_t i = 0; i < SITE_PROBES; i++) {
        _Atomic uint64_t *entry = &sites[(home + i) % (1 << SITE_BITS)];
        const uint64_t value = *entry;
        if (value == 0 || value >> SITE_CALL_BITS == site)
            return entry;
    }
    return &sites[home];
}

static uint32_t ask_manager(uint64_t site, uint32_t count)
{
    uint32_t answer = 0;

    if (count > 1)
        process_request(REQUEST_LIVE_CALLS, &site, sizeof site, &answer, sizeof answer);
    return answer > 0 && answer < count ? answer : count;
}

/* Unwound calls pile up in a frame that catches repeatedly. If a function appears twice, its first
 * call must be over. */
static uint32_t calls_before_repeat(const struct shadow_frame *calls, uint32_t count)
{
    for (uint32_t first = 1; first < count; first++)
        for (uint32_t again = first + 1; again < count; again++)
            if (calls[first].function == calls[again].function)
                return first;
    return count;
}

/* How many of the `count` calls that share the site's frame are still alive. */
static uint32_t live_calls(uint64_t site, const struct shadow_frame *calls, uint32_t count)
{
    _Atomic uint64_t *entry = entry_for(site);
    const uint64_t known = *entry;
    uint32_t live = known & SITE_CALL_MASK;

    if (known >> SITE_CALL_BITS != site) {
        live = ask_manager(site, count);
    } else if (count > live) {
        const uint32_t unrepeated = calls_before_repeat(calls, count);
        live = unrepeated < live ? unrepeated : live;
    }
    if ((site << SITE_CALL_BITS | live) != known)
        *entry = site << SITE_CALL_BITS | live;
    return live < count ? live : count;
}

static void end_unwound_calls(uint64_t site, uint64_t stack_pointer)
{
    struct buffer_writer *writer = writer_prepare();

    if (!writer)
        return;
    const struct shadow_frame *shadow = writer->buffer->shadow;
    uint32_t depth = shadow_depth_above(writer->buffer, stack_pointer);
    const uint32_t outside = shadow_depth_above(writer->buffer, stack_pointer + 1);

    if (outside < depth && depth <= SHADOW_FRAMES)
        depth = outside + live_calls(site, &shadow[outside], depth - outside);
    shadow_unwind_to(writer, depth);
}

/* Every language's personality routine calls this when it has chosen where to land. */
EXPORT void _Unwind_SetIP(struct _Unwind_Context *context, _Unwind_Ptr landing_pad)
{
    const void *caller = __builtin_return_address(0);

    end_unwound_calls(landing_pad + 1,
                      LATE_BESIDE(_Unwind_GetCFA, "_Unwind_SetGR", caller)(context));
    LATE_BESIDE(_Unwind_SetIP, "_Unwind_SetGR", caller)(context, landing_pad);
}

void *__cxa_begin_catch(void *exception)
{
    const void *caller = __builtin_return_address(0);

    end_unwound_calls((uint64_t)caller, CALLER_STACK_POINTER());
    return LATE(__cxa_begin_catch, caller)(exception);
}

/* With the unwinder linked in statically, the hooks above are bypassed. The only sign of an
 * exception is then its search for unwind tables, which starts the checks of entry_checks.h. */
#if __GLIBC_PREREQ(2, 35)
DECLARE_REAL(_dl_find_object);

static bool is_in_innermost_module(struct thread_buffer *buffer, void *address)
{
    const uint32_t top = shadow_depth(buffer) - 1;
    struct dl_find_object module;

    return top < SHADOW_FRAMES && REAL(_dl_find_object)(address, &module) == 0 &&
           buffer->shadow[top].function >= (uint64_t)module.dlfo_map_start &&
           buffer->shadow[top].function < (uint64_t)module.dlfo_map_end;
}

EXPORT int _dl_find_object(void *address, struct dl_find_object *result)
{
    struct buffer_writer *writer = this_writer;

    if (writer->buffer && writer->entries_to_check < ENTRIES_TO_CHECK &&
        is_in_innermost_module(writer->buffer, __builtin_return_address(0)))
        entry_checks_set_count(writer, ENTRIES_TO_CHECK);
    return REAL(_dl_find_object)(address, result);
}
#endif
