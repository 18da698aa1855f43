/* The table behind fxtprof.h. Its layout and the numbers that go with it are fixed for good. */
#include "libprofile/annotate/annotations.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "libprofile/annotate/annotation_body.h"
#include "libprofile/annotate/durations.h"
#include "libprofile/annotate/site_state.h"
#include "libprofile/ipc/link.h"
#include "libprofile/process/process.h"
#include "libprofile/process/thread_writer.h"
#include "libprofile/sys/guard.h"

_Static_assert((int)FXTPROF_KIND_OBJECT_ == ANNOTATION_OBJECT &&
                   (int)FXTPROF_TYPE_BLOB_ == ITEM_BLOB && (int)FXTPROF_ALERT_ == CONTROL_ALERT &&
                   FXTPROF_ON_ == SITE_ON,
               "the header's numbers are passed on as they are");

static void write_annotation(uint64_t state, const struct annotation_fields *annotation)
{
    struct buffer_writer *writer = writer_for(CATEGORY_ANY);
    struct annotation_body body;

    if (!writer || !(state & SITE_ON))
        return;
    annotation_body_encode(&body, writer, annotation);
    annotation_body_write(&body, annotation->kind, site_state_key(state));
    annotation_body_release(&body);
}

static NOINLINE uint64_t record_slow(uint64_t state, unsigned kind, const char *name, uint64_t id,
                                     const struct fxtprof_arg *args, size_t count)
{
    const struct annotation_fields annotation = {kind, name, id, args, count};

    if (kind == ANNOTATION_BEGIN)
        return duration_begin(site_state_with_name(state, name), &annotation);
    if (kind == ANNOTATION_END)
        return duration_end(site_state_with_name(state, name), &annotation);
    if (kind <= ANNOTATION_OBJECT)
        write_annotation(state, &annotation);
    return state;
}

static uint64_t record(uint64_t state, unsigned kind, const char *name, uint64_t id,
                       const struct fxtprof_arg *args, size_t count)
{
    const bool is_bare = !name && count == 0;

    if (is_bare && kind == ANNOTATION_BEGIN)
        return duration_begin(state, NULL);
    if (is_bare && kind == ANNOTATION_END)
        return duration_end(state, NULL);
    return record_slow(state, kind, name, id, args, count);
}

_Static_assert((int)MAX_MESSAGE_BYTES < SCRATCH_BYTES, "a message is built in a block of scratch");

/* The guard keeps what libc allocates for formatting out of the program's heap profile. No side
 * stack is used: that blocks signals, and reading an argument may need the program's handler of
 * SIGSEGV. */
static __attribute__((format(printf, 2, 0))) int format_message(char *text, const char *format,
                                                                va_list arguments)
{
    const int saved_errno = errno;
    const bool holds_guard = guard_enter();
    const int length = vsnprintf(text, MAX_MESSAGE_BYTES + 1, format, arguments);

    if (holds_guard)
        guard_leave();
    errno = saved_errno;
    return length;
}

static __attribute__((format(printf, 1, 2))) void print(const char *format, ...)
{
    static uint64_t site;
    const uint64_t state = site_state_look_up(&site, CATEGORY_NAMES[CATEGORY_LOG], NULL);
    struct buffer_writer *writer = writer_for(CATEGORY_ANY);

    if (!writer)
        return;
    const struct scratch scratch = scratch_take(writer);
    va_list arguments;
    va_start(arguments, format);
    const int length = format_message(scratch.bytes, format, arguments);
    va_end(arguments);
    write_annotation(
        state, &(struct annotation_fields){ANNOTATION_LOG, length < 0 ? format : scratch.bytes});
    scratch_release(writer, scratch);
}

static int control(unsigned command, const char *text)
{
    struct control_request request = {command, {FIFO_ALERT}};

    if (command > CONTROL_ALERT || !process_is_traced())
        return false;
    if (text)
        memcpy((char *)fifo_alert_name(&request.alert), text, strnlen(text, FIFO_ALERT_NAME_BYTES));
    if (command >= CONTROL_SNAPSHOT)
        link_freeze_rings();
    return process_request(REQUEST_CONTROL, &request, sizeof request, NULL, 0) == 0;
}

EXPORT struct fxtprof_runtime fxtprof_runtime_1 = {0, site_state_look_up, record, print, control};

void annotations_enable(void)
{
    fxtprof_runtime_1.size = sizeof fxtprof_runtime_1;
}
