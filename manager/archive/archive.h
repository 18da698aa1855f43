/* Writes calls, timeline events, and their processes and threads as FXT. Each process is an FXT
 * provider. An archive serves one thread at a time. What it has written is noted in the tracks and
 * events, so a manager process can write only one archive. */
#ifndef MANAGER_ARCHIVE_ARCHIVE_H
#define MANAGER_ARCHIVE_ARCHIVE_H

#include "manager/modules/symbol_registry.h"
#include "manager/timeline/series.h"
#include "manager/timeline/timeline_event.h"
#include "manager/values/value_store.h"

struct archive {
    struct fxt_writer *writer;
    struct symbol_registry *symbols;
    GPtrArray *functions; /* a cache of the registry's, by id, to save taking its lock */
    const struct value_store *values; /* where archive_write_calls finds them; may be NULL */
    struct value_cursor next_values;
    GStringChunk *value_texts;
    uint64_t last_flow_id;
    uint64_t calls_written;
    uint64_t modules_time;     /* if set, a process is described when it is first selected */
    uint32_t retired_provider; /* the one that is selected, if it has been retired; else 0 */
    GHashTable *objects;       /* digests of those that were described lately */
};

/* The caller still owns `fd`. */
struct archive *archive_new(int fd, struct symbol_registry *symbols);

/* Returns 0 or a negative errno, and frees the archive. */
int archive_close(struct archive *archive);

/* Makes the following records those of the track's provider, naming the process and the thread if
 * this is the first that the archive hears of them. */
void archive_select(struct archive *archive, struct track *track);

/* Makes the following records the manager's own. */
void archive_select_manager(struct archive *archive);

/* Names the thread again, for when its name has changed. */
void archive_name_track(struct archive *archive, struct track *track);

/* For a thread that has no track. */
void archive_name_thread(struct archive *archive, struct fxt_thread thread, const char *name);

/* For a live archive. Writes the modules of a process that has ended, and whether it dropped
 * events. From then on its strings are kept only while it is selected. */
void archive_end_process(struct archive *archive, struct process_info *process, uint64_t time);

/* For an archive that is written after all processes have ended. Each gets the same records, at
 * `time`, when it is first selected. */
void archive_describe_processes(struct archive *archive, uint64_t time);

void archive_write_calls(struct archive *archive, struct track *track, const struct call *calls,
                         size_t count);

void archive_write_valued_call(struct archive *archive, struct track *track,
                               const struct call_values *values);

/* Also writes the event's dependents, its cause and the arrow from that. */
void archive_write_event(struct archive *archive, struct timeline_event *event);

/* Writes a counter's values, each as a copy of `model`, whose one argument must be unsigned. */
void archive_write_points(struct archive *archive, const struct timeline_event *model,
                          const struct counter_point *points, size_t count);

#endif
