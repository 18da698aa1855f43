/* The events about threads themselves. */
#ifndef MANAGER_EVENTS_THREAD_EVENTS_H
#define MANAGER_EVENTS_THREAD_EVENTS_H

#include "manager/drain/decoder.h"

void on_context(struct decoder *decoder, const struct event *event);
void on_stall(struct decoder *decoder, const struct event *event);
void on_probe_cost(struct decoder *decoder, const struct event *event);
void on_thread_create(struct decoder *decoder, const struct event *event);
void on_thread_start(struct decoder *decoder, const struct event *event);
void on_thread_end(struct decoder *decoder, const struct event *event);

#endif
