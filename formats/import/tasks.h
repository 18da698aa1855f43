/* The threads and processes of a trace being imported, as its events reveal them. */
#ifndef FORMATS_IMPORT_TASKS_H
#define FORMATS_IMPORT_TASKS_H

#include "formats/import/slice_stack.h"

/* What happens on a CPU but in no thread goes to a made-up one, with an id that Linux never gives.
 */
enum { CPUS_PID = 1 << 22, FIRST_CPU_TID = CPUS_PID + 1 };

struct tasks;

struct tasks *tasks_new(struct fxt_writer *writer);

/* Writes the open slices and all the names, and frees the table. */
void tasks_finish(struct tasks *tasks);

/* With a pid of 0, the process that the thread was last seen in, or else one of its own. */
struct slice_stack *tasks_thread(struct tasks *tasks, struct fxt_thread thread);
struct slice_stack *tasks_cpu(struct tasks *tasks, unsigned cpu);

bool tasks_has_thread(const struct tasks *tasks, uint64_t tid);
bool tasks_has_name(const struct tasks *tasks, uint64_t tid);

/* The last name stays; an empty one is ignored. A process without one takes its main thread's. */
void tasks_name_thread(struct tasks *tasks, uint64_t tid, struct fxt_string name);
void tasks_name_process(struct tasks *tasks, uint64_t pid, struct fxt_string name);

#endif
