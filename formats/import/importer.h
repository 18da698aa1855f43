/* Interprets the events of CTF and trace.dat, and writes them as FXT. The readers of those formats
 * only decode; switches, interrupts and calls are recognized here. */
#ifndef FORMATS_IMPORT_IMPORTER_H
#define FORMATS_IMPORT_IMPORTER_H

#include "formats/events/flat_event.h"
#include "formats/events/origin.h"
#include "formats/import/tasks.h"
#include "formats/util/note_list.h"
#include "formats/util/record_queue.h"

#define IMPORT_UNKNOWN_TID UINT64_MAX /* the thread that the last switch put on the CPU */

/* When and where something happened. The pid is 0 if unknown, the tid 0 for an idle CPU. */
struct import_context {
    uint64_t time;
    unsigned cpu;
    struct fxt_thread thread;
};

struct importer {
    struct fxt_writer *writer;
    GPtrArray *notes;
    struct origin origin; /* for the reader to fill in */
    struct tasks *tasks;
    struct function_table *functions;
    struct record_queue queue; /* scheduling and flows, whose order in the file matters */
    GHashTable *running;       /* from CPU to tid */
    GHashTable *ties;          /* from CPU to the order of its next scheduling event */
    bool has_waking, knows_processes;
    uint64_t stray_exits, lost_events;
};

void importer_init(struct importer *importer, struct fxt_writer *writer, GPtrArray *notes);

/* Writes what is still pending and frees the importer's memory. The writer and the notes stay the
 * caller's. */
bool importer_finish(struct importer *importer, GError **error);

/* Starts a call. `address` pairs it with its exit; an exit with SLICE_INNERMOST matches the latest
 * entry. */
void importer_enter(struct importer *importer, const struct import_context *context,
                    uint64_t address, const struct named_function *function);

/* Ends a call. If its entry is not in the trace, the call is rebuilt from `function` and
 * `duration`, or left out if `function` is NULL. */
void importer_exit(struct importer *importer, const struct import_context *context,
                   uint64_t address, const struct named_function *function, uint64_t duration);

/* Imports any other event. The events of one thread must come in time order. */
void importer_event(struct importer *importer, const struct import_context *context,
                    const struct flat_event *event);

/* Records that the tracer dropped events. `count` is 0 if their number is unknown. */
void importer_lost(struct importer *importer, const struct import_context *context, uint64_t count);

#endif
