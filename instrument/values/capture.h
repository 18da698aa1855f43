/* Follows the steps of a struct plan_capture. No pointer of the program's can make this fault. */
#ifndef INSTRUMENT_VALUES_CAPTURE_H
#define INSTRUMENT_VALUES_CAPTURE_H

#include <stddef.h>
#include <string.h>

#include "libprofile/sys/compiler.h"
#include "protocol/values/capture.h"

enum { CAPTURE_ROOM = MAX_CAPTURE_BYTES + CAPTURED_REGISTER_BYTES };

/* For any step but CAPTURE_REGISTER. `size` is the payload's so far, and the new one is returned.
 */
INTERNAL size_t capture_from_memory(const struct capture_step *step, uint64_t stack_pointer,
                                    char *payload, size_t size);

/* Fills `payload`, which has CAPTURE_ROOM bytes, and returns how many it has used. */
static ALWAYS_INLINE size_t capture_run(const struct plan_capture *capture,
                                        const struct captured_registers *registers,
                                        uint64_t stack_pointer, char *payload)
{
    size_t size = capture->fixed_bytes;

    for (const struct capture_step *step = capture->steps, *end = step + capture->step_count;
         step < end; step++) {
        if (LIKELY(step->action == CAPTURE_REGISTER))
            memcpy(payload + step->to, (const char *)registers + step->from,
                   CAPTURED_REGISTER_BYTES);
        else
            size = capture_from_memory(step, stack_pointer, payload, size);
    }
    return size;
}

#endif
