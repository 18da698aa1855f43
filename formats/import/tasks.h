/* The threads and processes of a trace being imported, as its events reveal them. */
#ifndef FORMATS_IMPORT_TASKS_H
#define FORMATS_IMPORT_TASKS_H

#include "formats/import/slice_stack.h"

/* Events that happen on a CPU but in no thread go to a synthetic thread, whose id is one that Linux
 * never assigns. */
enum { CPUS_PID = 1 << 22, FIRST_CPU_TID = CPUS_PID + 1 };

struct tasks;

/* `queue` is for slice_stack_init. */
struct tasks *tasks_new(struct fxt_writer *writer, struct record_queue *queue);

/* Writes the open slices and all the names, and frees the table. */
void tasks_finish(struct tasks *tasks);

/* Returns the thread's stack of open slices, adding the thread if it is new. A pid of 0 means the
 * process that the thread was last seen in, or else a process of its own. */
struct slice_stack *tasks_thread(struct tasks *tasks, struct fxt_thread thread);

/* Returns the stack of the CPU's synthetic thread. */
struct slice_stack *tasks_cpu(struct tasks *tasks, unsigned cpu);

bool tasks_has_thread(const struct tasks *tasks, uint64_t tid);
bool tasks_has_name(const struct tasks *tasks, uint64_t tid);

/* Each name replaces the one before, unless it is empty. A process without a name takes that of its
 * main thread. */
void tasks_name_thread(struct tasks *tasks, uint64_t tid, struct fxt_string name);
void tasks_name_process(struct tasks *tasks, uint64_t pid, struct fxt_string name);

#endif
