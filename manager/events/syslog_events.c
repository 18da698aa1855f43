#include "manager/events/syslog_events.h"

#include <syslog.h>

#include "manager/state/decode_context.h"
#include "protocol/categories.h"

static const char *const PRIORITIES[LOG_PRIMASK + 1] = {"emerg",   "alert",  "crit", "err",
                                                        "warning", "notice", "info", "debug"};

/* The most severe messages are kept, and among equals the earliest. */
static uint64_t weight_of(uint64_t priority, uint64_t time)
{
    enum { TIME_BITS = 60 };

    return ((LOG_DEBUG + 1 - priority) << TIME_BITS) - 1 - time;
}

/* Perfetto skips log records, so each is also an instant named by its text. */
static void on_syslog(struct decoder *decoder, const struct event *event)
{
    struct track *track = decoder->stack.track;
    const uint64_t priority = LOG_PRI(event->value), weight = weight_of(priority, event->time);

    if (!quotas_admit(decoder->quotas, QUOTA_SYSLOG, weight))
        return;
    g_autofree char *text = g_utf8_make_valid(event->payload, (gssize)event->size);
    const struct fxt_argument arguments[] = {
        {FXT_ARGUMENT_STRING, fxt_string("message"), .string = fxt_string(g_strchomp(text))},
        {FXT_ARGUMENT_STRING, fxt_string("priority"), .string = fxt_string(PRIORITIES[priority])},
    };
    struct timeline_event *instant =
        timeline_event_new(track, &(struct fxt_record){
                                      .kind = FXT_EVENT,
                                      .time = event->time,
                                      .category = fxt_string(CATEGORY_NAMES[CATEGORY_LOG]),
                                      .arguments = arguments,
                                      .argument_count = G_N_ELEMENTS(arguments),
                                  });
    instant->record.name = instant->arguments[0].string;
    instant->extra_record = EXTRA_RECORD_LOG;
    recording_keep_event(decoder->recording, QUOTA_SYSLOG, instant, weight);
}

const struct event_family SYSLOG_FAMILY = {.handlers = {[EVENT_SYSLOG] = on_syslog}};
