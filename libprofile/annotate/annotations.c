/* The table behind fxtprof.h. Its layout and the numbers that go with it are fixed for good. */
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "libprofile/annotate/annotation_body.h"
#include "libprofile/annotate/durations.h"
#include "libprofile/annotate/site_state.h"
#include "libprofile/ipc/link.h"
#include "libprofile/process/process.h"
#include "libprofile/sys/guard.h"

_Static_assert((int)FXTPROF_KIND_OBJECT_ == ANNOTATION_OBJECT &&
                   (int)FXTPROF_TYPE_BLOB_ == ITEM_BLOB && (int)FXTPROF_ALERT_ == CONTROL_ALERT &&
                   FXTPROF_ON_ == TICKET_ON,
               "the header's numbers are passed on as they are");

static void write_annotation(uint64_t ticket, const struct annotation *annotation)
{
    struct recorder *recorder = recorder_for(CATEGORY_ANY);
    struct body body;

    if (!recorder || !(ticket & TICKET_ON))
        return;
    body_encode(&body, recorder, annotation);
    body_write(&body, annotation->kind, ticket_key(ticket));
}

static NOINLINE uint64_t record_in_general(uint64_t ticket, unsigned kind, const char *name,
                                           uint64_t id, const struct fxtprof_arg *args,
                                           size_t count)
{
    const struct annotation annotation = {kind, name, id, args, count};

    if (kind == ANNOTATION_BEGIN)
        return duration_begin(ticket_with_name(ticket, name), &annotation);
    if (kind == ANNOTATION_END)
        return duration_end(ticket_with_name(ticket, name), &annotation);
    if (kind <= ANNOTATION_OBJECT)
        write_annotation(ticket, &annotation);
    return ticket;
}

static uint64_t record(uint64_t ticket, unsigned kind, const char *name, uint64_t id,
                       const struct fxtprof_arg *args, size_t count)
{
    const bool is_bare = !name && count == 0;

    if (is_bare && kind == ANNOTATION_BEGIN)
        return duration_begin(ticket, NULL);
    if (is_bare && kind == ANNOTATION_END)
        return duration_end(ticket, NULL);
    return record_in_general(ticket, kind, name, id, args, count);
}

/* What libc allocates to format the message is not the program's doing. */
static __attribute__((format(printf, 1, 2))) void print(const char *format, ...)
{
    static uint64_t site;
    const int saved_errno = errno;
    const bool holds_guard = guard_enter();
    char message[MAX_MESSAGE_BYTES + 1];
    va_list arguments;

    va_start(arguments, format);
    const int length = vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (holds_guard)
        guard_leave();
    errno = saved_errno;
    write_annotation(ticket_look_up(&site, CATEGORY_NAMES[CATEGORY_LOG], NULL),
                     &(struct annotation){ANNOTATION_LOG, length < 0 ? format : message});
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

EXPORT const struct fxtprof_runtime fxtprof_runtime_1 = {sizeof(struct fxtprof_runtime),
                                                         ticket_look_up, record, print, control};
