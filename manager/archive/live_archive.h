/* With BUDGET=all, the archive is written as the run goes. A separate thread writes it, so that
 * writing overlaps decoding. Its queue is bounded: a slow disk holds up the workers, and they hold
 * up the program. Safe on any thread. */
#ifndef MANAGER_ARCHIVE_LIVE_ARCHIVE_H
#define MANAGER_ARCHIVE_LIVE_ARCHIVE_H

#include "manager/archive/archive.h"

struct live_archive;

struct live_archive *live_archive_new(struct archive *archive);

/* Writes what is queued, ends the thread and gives the archive back. */
struct archive *live_archive_finish(struct live_archive *live);

/* Returns the archive without ending the thread. It is for a fork of the manager, made just after a
 * flush, where the thread does not exist. */
struct archive *live_archive_of(const struct live_archive *live);

/* Returns once all that came before is in the file, or false if a write has failed. */
bool live_archive_flush(struct live_archive *live);

void live_archive_add_calls(struct live_archive *live, struct track *track,
                            const struct call *calls, size_t count);

/* Consumes the reference to `values`. */
void live_archive_add_valued_call(struct live_archive *live, struct track *track,
                                  struct call_values *values);

/* Consumes the reference to `event`. */
void live_archive_add_event(struct live_archive *live, struct timeline_event *event);

/* See archive_write_points. */
void live_archive_add_points(struct live_archive *live, struct timeline_event *model,
                             const struct counter_point *points, size_t count);

void live_archive_end_track(struct live_archive *live, struct track *track);
void live_archive_end_process(struct live_archive *live, struct process_info *process,
                              uint64_t time);

#endif
