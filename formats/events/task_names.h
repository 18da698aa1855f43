/* The names of processes and threads: gathered from a trace's kernel-object records, and made
 * into such records. */
#ifndef FORMATS_EVENTS_TASK_NAMES_H
#define FORMATS_EVENTS_TASK_NAMES_H

#include <glib.h>

#include "fxt/record.h"

struct named {
    uint64_t id;
    uint64_t pid; /* of a thread; 0 if unknown */
    char name[];
};

/* Each table leads from an id to its struct named. */
struct names {
    GHashTable *processes, *threads;
};

void names_init(struct names *names);
void names_clear(struct names *names);

/* False if the record names neither a process nor a thread. The last name given stays. */
bool names_feed(struct names *names, const struct fxt_record *record);

/* Empty if unknown. */
const char *names_process(const struct names *names, uint64_t pid);
const char *names_thread(const struct names *names, uint64_t tid);

/* The process that a thread's record puts it in, or 0. */
uint64_t named_thread_pid(const struct fxt_record *record);

struct fxt_record process_name_record(uint64_t pid, struct fxt_string name);

/* The record points to `argument`. */
struct fxt_record thread_name_record(struct fxt_thread thread, struct fxt_string name,
                                     struct fxt_argument *argument);

#endif
