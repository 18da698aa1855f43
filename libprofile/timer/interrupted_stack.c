#include "libprofile/timer/interrupted_stack.h"

#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/stat.h>

#include "libprofile/arch/signal_context.h"
#include "libprofile/buffer/shadow_stack.h"
#include "libprofile/sys/find_object.h"
#include "libprofile/sys/stub_areas.h"
#include "libprofile/unwind/stack_walk.h"
#include "protocol/line.h"

/* For code without unwind tables. Most compilers of such code keep a frame pointer. */
static const struct unwind_rule BY_FRAME_POINTER = {UNWIND_BY_FRAME_POINTER, false, 16, -8, -16};

static enum sampled_frame_kind kind_of(uint64_t return_address, struct unwind_rule rule)
{
    struct dl_find_object found;

    if (rule.kind == UNWIND_STUB || is_in_runtime(return_address) ||
        stub_area_at(return_address - 1) >= 0)
        return SAMPLED_OWN;
    if (!find_object(return_address - 1, &found))
        return SAMPLED_GENERATED;
    return (uint64_t)found.dlfo_map_start == getauxval(AT_SYSINFO_EHDR) ? SAMPLED_VDSO
                                                                        : SAMPLED_CODE;
}

/* A signal may come where the tables are wrong, so no page is taken on trust, and no rule counts as
 * proven by such a step. */
static bool step(struct stack_walk *walk, struct unwind_rule rule)
{
    struct caller next = walk->frame;

    rule.is_proven = false;
    if (!find_caller(walk, rule.kind == UNWIND_NO_FURTHER ? BY_FRAME_POINTER : rule, &next))
        return false;
    next.return_address = plain_address(next.return_address);
    walk->frame = next;
    return true;
}

/* The runtime's frames are left out, unless the time is its own. It reads the clock through libc
 * and the vdso. Any other function that it calls is one that the program has asked for. */
static size_t add_frame(uint64_t *frames, size_t count, enum sampled_frame_kind kind,
                        uint64_t address)
{
    enum { CLOCK_FRAMES = 3 };

    if (kind == SAMPLED_OWN) {
        if (count > 0 && (count > CLOCK_FRAMES || slot_kind(frames[0]) != SAMPLED_VDSO))
            return count;
        count = 0;
    }
    frames[count] = slot_word(kind, address);
    return count + 1;
}

/* Returns whether the frames reach the root. */
static bool unwind(struct stack_walk *walk, uint64_t *frames, size_t *count)
{
    enum { MAX_STEPS = 2 * MAX_UNWOUND_FRAMES };

    for (unsigned steps = 0; steps < MAX_STEPS && *count < MAX_UNWOUND_FRAMES; steps++) {
        const uint64_t address = walk->frame.return_address;
        const struct unwind_rule rule = unwind_rule_for_sample(address, steps == 0);
        *count = add_frame(frames, *count, kind_of(address, rule), address);
        if (unwind_rule_is_outermost(rule))
            return true;
        if (!step(walk, rule))
            return false;
        if (!walk->frame.return_address)
            return rule.kind != UNWIND_NO_FURTHER;
    }
    return false;
}

/* Adds the outermost of the calls that lie above the stack pointer. */
static size_t join_calls(struct thread_buffer *buffer, uint64_t stack_pointer, uint64_t *frames,
                         size_t count)
{
    const uint32_t depth = shadow_depth(buffer);
    uint32_t calls = 0;

    while (calls < depth && calls < MAX_JOINED_CALLS &&
           buffer->shadow[calls].stack_pointer > stack_pointer)
        calls++;
    frames[count++] = slot_word(SAMPLED_GAP, 0);
    while (calls-- > 0)
        frames[count++] = slot_word(SAMPLED_CALL, buffer->shadow[calls].function);
    return count;
}

static uint32_t size_of_perf_map(void)
{
    char path[48];
    struct line line = line_in(path, sizeof path);
    struct stat status = {0};

    line_add(&line, "/tmp/perf-");
    line_add_number(&line, (uint64_t)KERNEL(getpid));
    line_add(&line, ".map");
    KERNEL(newfstatat, AT_FDCWD, path, &status, 0);
    return status.st_size < UINT32_MAX ? (uint32_t)status.st_size : UINT32_MAX;
}

size_t interrupted_stack_capture(const ucontext_t *context, struct thread_buffer *buffer,
                                 struct timer_sample *sample)
{
    const struct interrupted_registers registers = registers_in(context);
    struct stack_walk walk = {
        {plain_address(registers.program_counter + 1), registers.stack_pointer,
         registers.frame_pointer},
        .page = UINT64_MAX,
        .link_register = registers.link_register,
        .passed_signal = true,
        .has_link_register = true,
    };
    size_t count = 0;

    if (!unwind(&walk, sample->frames, &count))
        count = join_calls(buffer, walk.frame.stack_pointer, sample->frames, count);
    sample->map_bytes = 0;
    for (size_t i = 0; i < count; i++) {
        if (slot_kind(sample->frames[i]) == SAMPLED_GENERATED) {
            sample->map_bytes = size_of_perf_map();
            break;
        }
    }
    return count;
}
