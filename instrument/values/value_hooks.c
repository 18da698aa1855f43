#include "instrument/values/value_hooks.h"

#include "instrument/arch/stub_hooks.h"
#include "instrument/calls/call_events.h"
#include "instrument/values/capture.h"
#include "libprofile/buffer/scratch.h"
#include "libprofile/sys/side_stack.h"

_Static_assert((int)CAPTURE_ROOM <= SCRATCH_BYTES, "a capture must fit a block of scratch");
_Static_assert(offsetof(struct captured_registers, vector) == 80 &&
                   sizeof(struct captured_registers) == 224,
               "the hooks' assembly has these offsets");

/* Finds the call's place on the shadow stack. Returns false if the manager does not see the call. A
 * call that the compiler's hooks report is not on that stack while its stubs run. */
static ALWAYS_INLINE bool find_frame(const struct buffer_writer *writer,
                                     const struct plan_capture *capture, uint64_t stack_pointer,
                                     uint32_t *frame)
{
    if (capture->has_hooks)
        *frame = shadow_depth(writer->buffer);
    else if (!is_innermost(CALL_FROM_STUB, writer->buffer, capture->function, stack_pointer, frame))
        return false;
    return *frame < filter_shown_depth(&writer->filter, *frame + 1);
}

/* A signal handler could overwrite the last block of scratch. */
static ALWAYS_INLINE struct buffer_writer *writer_for_values(void)
{
    struct buffer_writer *writer = writer_for(CATEGORY_FUNCTION);

    return writer && writer->scratch_level < SCRATCH_BLOCKS - 1 ? writer : NULL;
}

/* Whether the call goes on the list of open_arguments.h. */
static ALWAYS_INLINE bool is_listed(const struct buffer_writer *writer,
                                    const struct plan_capture *capture)
{
    return UNLIKELY(writer_may_lose_events(writer) || capture->kept_register != NO_KEPT_REGISTER);
}

static ALWAYS_INLINE void write_values(struct buffer_writer *writer, enum event_kind kind,
                                       const struct plan_capture *capture, const void *payload,
                                       size_t size)
{
    const uint64_t value = capture->layout | (capture->has_hooks ? CAPTURE_OUTSIDE_CALL : 0);

    if (UNLIKELY(!pending_event_try_write(
            writer, &(struct pending_event){0, slot_word(kind, value), payload, size})))
        writer_write(writer, kind, value, payload, size);
}

static ALWAYS_INLINE void record_arguments(const struct plan_capture *capture,
                                           uint64_t stack_pointer,
                                           const struct captured_registers *registers)
{
    struct buffer_writer *writer = writer_for_values();
    struct call_arguments call = {stack_pointer, .layout = capture->layout};

    if (!writer || !find_frame(writer, capture, stack_pointer, &call.frame))
        return;
    const struct scratch scratch = scratch_take(writer);
    const size_t size = capture_run(capture, registers, stack_pointer, scratch.bytes);
    if (capture->kept_register != NO_KEPT_REGISTER)
        call.kept_register = registers->integer[capture->kept_register];
    if (scratch.level == 0 && is_listed(writer, capture))
        open_arguments_add(writer, call, scratch.bytes, (uint16_t)size);
    write_values(writer, EVENT_ARGUMENTS, capture, scratch.bytes, size);
    scratch_release(writer, scratch);
}

static ALWAYS_INLINE void record_result(const struct plan_capture *capture, uint64_t stack_pointer,
                                        struct captured_registers *registers)
{
    struct buffer_writer *writer = writer_for_values();
    uint32_t frame;

    if (!writer || !find_frame(writer, capture, stack_pointer, &frame))
        return;
    const struct scratch scratch = scratch_take(writer);
    registers->kept[0] = scratch.level == 0 && is_listed(writer, capture)
                             ? open_arguments_remove(writer, stack_pointer)
                             : 0;
    if (capture->step_count > 0)
        write_values(writer, EVENT_RESULT, capture, scratch.bytes,
                     capture_run(capture, registers, stack_pointer, scratch.bytes));
    scratch_release(writer, scratch);
}

static __attribute__((used)) void on_arguments(const struct plan_capture *capture,
                                               uint64_t stack_pointer,
                                               const struct captured_registers *registers)
{
    if (UNLIKELY(stub_is_paused(stack_pointer)))
        return;
    if (!capture->has_hooks)
        call_enter(CALL_FROM_STUB, capture->function, stack_pointer);
    record_arguments(capture, stack_pointer, registers);
}

static __attribute__((used)) void on_result(const struct plan_capture *capture,
                                            uint64_t stack_pointer,
                                            struct captured_registers *registers)
{
    if (UNLIKELY(stub_is_paused(stack_pointer)))
        return;
    record_result(capture, stack_pointer, registers);
    if (!capture->has_hooks)
        call_exit(CALL_FROM_STUB, capture->function, stack_pointer);
}

__asm__(HIDDEN_ASSEMBLY_FUNCTION(stub_arguments_hook, STUB_CAPTURE_HOOK_CODE(on_arguments)));
__asm__(HIDDEN_ASSEMBLY_FUNCTION(stub_result_hook, STUB_CAPTURE_HOOK_CODE(on_result)));
