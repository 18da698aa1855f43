#include "manager/annotations/slow_spans.h"

#include "manager/annotations/labels.h"
#include "manager/modules/imports.h"
#include "manager/state/decode_context.h"

const char *slow_span_name(struct process_state *process, const struct slow_span *span,
                           uint64_t ticks)
{
    struct symbol_registry *symbols = recording_symbols(process->recording);
    const struct label *label = labels_find(labels_of(process->recording), span->label);
    struct mapping mapping;

    if (!span->function && label)
        return label->name.text;
    if (!address_space_find(process->space, span->function, ticks, &mapping))
        return symbols->unknown->symbol.name;
    return function_in_process(symbols, process->space, &mapping, span->function)->symbol.name;
}

/* The instant is easy to search for, and keeps the span's call and its callers on the timeline. */
static void on_slow_span(struct decoder *decoder, const struct event *event)
{
    struct recording *recording = decoder->recording;
    struct slow_span span;

    if (!event_payload(decoder, event, &span, sizeof span))
        return;
    const uint64_t took = time_piece_scale(&decoder->window, span.ticks);
    const uint64_t limit = rules_trigger_limit(recording_filters(recording)->rules, span.trigger);
    if (took <= limit)
        return;
    const struct fxt_argument arguments[] = {
        {FXT_ARGUMENT_STRING, fxt_string("slow"),
         .string = fxt_string(slow_span_name(decoder->process, &span, event->ticks))},
        {FXT_ARGUMENT_UINT64, fxt_string("took_ns"), .unsigned_value = took},
        {FXT_ARGUMENT_UINT64, fxt_string("limit_ns"), .unsigned_value = limit},
    };
    const struct fxt_record record = {
        .kind = FXT_EVENT,
        .time = event->time,
        .category = fxt_string("fxtprof"),
        .name = fxt_string("trigger"),
        .arguments = arguments,
        .argument_count = G_N_ELEMENTS(arguments),
    };
    /* The latest are kept, so that a snapshot has the one that it was taken for. */
    recording_keep_event(recording, QUOTA_TRIGGERS,
                         timeline_event_new(decoder->stack.track, &record), event->time);
}

const struct event_family TRIGGER_FAMILY = {.handlers = {[EVENT_SLOW_SPAN] = on_slow_span}};
