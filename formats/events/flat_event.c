#include "formats/events/flat_event.h"

#include <glib.h>

#define FLOW_ORDER "fxtprof_order"
#define FLOW_AFTER_END "fxtprof_after_end"

/* The fields are category, label and perhaps id, and then the arguments. */
static const struct {
    const char *name;
    bool has_id;
} types[] = {
    [FXT_EVENT_INSTANT] = {"instant", false},
    [FXT_EVENT_COUNTER] = {"counter", true},
    [FXT_EVENT_BEGIN] = {"slice_begin", false},
    [FXT_EVENT_END] = {"slice_end", false},
    [FXT_EVENT_COMPLETE] = {"slice_begin", false},
    [FXT_EVENT_ASYNC_BEGIN] = {"async_begin", true},
    [FXT_EVENT_ASYNC_INSTANT] = {"async_instant", true},
    [FXT_EVENT_ASYNC_END] = {"async_end", true},
    [FXT_EVENT_FLOW_BEGIN] = {"flow_begin", true},
    [FXT_EVENT_FLOW_STEP] = {"flow_step", true},
    [FXT_EVENT_FLOW_END] = {"flow_end", true},
};

void flat_event_start(struct flat_event *event, const char *system, const char *name)
{
    event->system = system;
    event->name = name;
    event->count = 0;
}

void flat_event_add(struct flat_event *event, struct fxt_argument field)
{
    if (event->count < FLAT_MAX_FIELDS)
        event->fields[event->count++] = field;
}

void flat_event_add_text(struct flat_event *event, const char *name, struct fxt_string text)
{
    flat_event_add(event, (struct fxt_argument){.type = FXT_ARGUMENT_STRING,
                                                .name = fxt_string(name),
                                                .string = text});
}

void flat_event_add_number(struct flat_event *event, const char *name, enum fxt_argument_type type,
                           uint64_t value)
{
    flat_event_add(event, (struct fxt_argument){
                              .type = type, .name = fxt_string(name), .unsigned_value = value});
}

const struct fxt_argument *flat_event_field(const struct flat_event *event, const char *name)
{
    for (unsigned i = 0; i < event->count; i++)
        if (fxt_string_is(event->fields[i].name, name))
            return &event->fields[i];
    return NULL;
}

uint64_t flat_event_number(const struct flat_event *event, const char *name)
{
    const struct fxt_argument *field = flat_event_field(event, name);

    if (!field || field->type == FXT_ARGUMENT_NULL || field->type == FXT_ARGUMENT_DOUBLE ||
        field->type == FXT_ARGUMENT_STRING || field->type == FXT_ARGUMENT_BLOB)
        return 0;
    return field->unsigned_value;
}

struct fxt_string flat_event_text(const struct flat_event *event, const char *name)
{
    const struct fxt_argument *field = flat_event_field(event, name);

    return field && field->type == FXT_ARGUMENT_STRING ? field->string : fxt_string("");
}

void flat_event_from_record(struct flat_event *event, const struct fxt_record *record)
{
    flat_event_start(event, FLAT_SYSTEM, types[record->event.type].name);
    flat_event_add_text(event, "category", record->category);
    flat_event_add_text(event, "label", record->name);
    if (types[record->event.type].has_id)
        flat_event_add_number(event, "id", FXT_ARGUMENT_UINT64, record->event.id);
    for (unsigned i = 0; i < record->argument_count; i++)
        flat_event_add(event, record->arguments[i]);
}

void flat_event_add_flow_place(struct flat_event *event, struct flow_place place)
{
    flat_event_add_number(event, FLOW_ORDER, FXT_ARGUMENT_UINT64, place.order);
    if (place.after_end)
        flat_event_add_number(event, FLOW_AFTER_END, FXT_ARGUMENT_BOOL, true);
}

/* Removes the last field and returns its value, if it has this name and type. */
static uint64_t take_last(struct flat_event *event, const char *name, enum fxt_argument_type type)
{
    const struct fxt_argument *last = event->count ? &event->fields[event->count - 1] : NULL;

    if (!last || last->type != type || !fxt_string_is(last->name, name))
        return 0;
    event->count--;
    return last->unsigned_value;
}

struct flow_place flat_event_take_flow_place(struct flat_event *event)
{
    const bool after_end = take_last(event, FLOW_AFTER_END, FXT_ARGUMENT_BOOL) != 0;

    return (struct flow_place){take_last(event, FLOW_ORDER, FXT_ARGUMENT_UINT64), after_end};
}

bool flat_event_to_record(const struct flat_event *event, struct fxt_record *record)
{
    for (unsigned type = 0; type < G_N_ELEMENTS(types); type++) {
        unsigned fixed = types[type].has_id ? 3 : 2;

        if (strcmp(event->name, types[type].name) != 0 || event->count < fixed)
            continue;
        record->kind = FXT_EVENT;
        record->category = flat_event_text(event, "category");
        record->name = flat_event_text(event, "label");
        record->event.type = type;
        record->event.id = types[type].has_id ? flat_event_number(event, "id") : 0;
        record->arguments = event->fields + fixed;
        record->argument_count = MIN(event->count - fixed, FXT_MAX_ARGUMENTS);
        return true;
    }
    return false;
}
