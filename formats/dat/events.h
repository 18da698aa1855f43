/* Encodes our events as ftrace events, and makes the format texts that describe them. */
#ifndef FORMATS_DAT_EVENTS_H
#define FORMATS_DAT_EVENTS_H

#include "formats/dat/pages.h"
#include "formats/events/event_types.h"
#include "formats/export/event_sorter.h"

void dat_add_call(struct dat_pages *pages, unsigned cpu, const struct sorted_event *event);

/* Returns false if a text had to be cut for the event to fit in a page. */
bool dat_add_event(struct dat_pages *pages, unsigned cpu, const struct event_type *type,
                   const struct sorted_event *event);

/* The caller frees each text. */
char *dat_call_format(enum sorted_event_kind kind);
char *dat_event_format(const struct event_type *type);

#endif
