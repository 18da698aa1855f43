/* The samples of a session: a count for each stack, and as many single samples for the timeline as
 * it has room for. It serves one thread at a time. */
#ifndef MANAGER_CPU_SAMPLE_LOG_H
#define MANAGER_CPU_SAMPLE_LOG_H

#include "manager/calls/recent_rows.h"
#include "manager/calls/stack_export.h"

struct cpu_sample {
    uint64_t time;
    const struct stack *stack;
    uint32_t pid, tid; /* the trace's */
    uint32_t cpu;
    uint32_t count; /* how many periods it stands for */
};

struct sample_log;

/* One that keeps the latest counts only those in the end. Any other counts all, and thins the
 * timeline's evenly. */
struct sample_log *sample_log_new(uint64_t room, bool keeps_latest);
void sample_log_free(struct sample_log *log);

void sample_log_add(struct sample_log *log, const struct cpu_sample *sample);

/* How many are on the timeline. */
uint64_t sample_log_kept(const struct sample_log *log);

/* Offers the count of each stack so far. */
void sample_log_offer(const struct sample_log *log, uint64_t period_ns, struct recent_rows *rows);

/* Call it when no more will come. It drops those before `start`, and thins the timeline's to
 * `room`. */
void sample_log_finish(struct sample_log *log, uint64_t start, uint64_t room);

/* Fills in the tables `samples` and `sample_points`, and notes what was left out. */
void sample_log_export(const struct sample_log *log, struct symbol_registry *symbols,
                       uint64_t period_ns, struct profile *profile);

#endif
