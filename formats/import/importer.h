/* Gives meaning to the events of CTF and trace.dat, and writes them as FXT. The readers of those
 * formats only decode: what a switch, an interrupt or a call is, is known here. */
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
    struct record_queue scheduling;
    GHashTable *running; /* from CPU to tid */
    bool has_waking, knows_processes;
    uint64_t stray_exits, lost_events;
};

void importer_init(struct importer *importer, struct fxt_writer *writer, GPtrArray *notes);

/* Writes what is left and frees the rest. The writer and the notes stay the caller's. */
bool importer_finish(struct importer *importer, GError **error);

/* The address pairs an exit with its entry; SLICE_INNERMOST stands for the latest. */
void importer_enter(struct importer *importer, const struct import_context *context,
                    uint64_t address, const struct named_function *function);

/* If its entry is not in the trace, `function` and `duration` make up for it where known. */
void importer_exit(struct importer *importer, const struct import_context *context,
                   uint64_t address, const struct named_function *function, uint64_t duration);

/* Any other event. Those of one thread come in time order. */
void importer_event(struct importer *importer, const struct import_context *context,
                    const struct flat_event *event);

/* `count` is 0 if unknown. */
void importer_lost(struct importer *importer, const struct import_context *context, uint64_t count);

#endif
