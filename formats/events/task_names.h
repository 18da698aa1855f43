/* The names of processes and threads: gathered from a trace's kernel-object records, and made
 * into such records. */
#ifndef FORMATS_EVENTS_TASK_NAMES_H
#define FORMATS_EVENTS_TASK_NAMES_H

#include <glib.h>

#include "fxt/record.h"

struct task_name {
    uint64_t id;
    uint64_t pid; /* of a thread; 0 if unknown */
    char name[];
};

/* Each table maps an id to its struct task_name. */
struct task_names {
    GHashTable *processes, *threads;
};

void task_names_init(struct task_names *names);
void task_names_clear(struct task_names *names);

/* Stores the name in a record, replacing any earlier one. Returns false if the record names neither
 * a process nor a thread. */
bool task_names_feed(struct task_names *names, const struct fxt_record *record);

/* Both return "" if the name is unknown. */
const char *task_names_process(const struct task_names *names, uint64_t pid);
const char *task_names_thread(const struct task_names *names, uint64_t tid);

/* Returns the pid in a thread's record, or 0 if it has none. */
uint64_t thread_record_pid(const struct fxt_record *record);

struct fxt_record process_name_record(uint64_t pid, struct fxt_string name);

/* The record points to `argument`. */
struct fxt_record thread_name_record(struct fxt_thread thread, struct fxt_string name,
                                     struct fxt_argument *argument);

#endif
