/* Converts between FXT's scheduling records and the kernel's tracepoint events. */
#ifndef FORMATS_EVENTS_SCHED_EVENT_H
#define FORMATS_EVENTS_SCHED_EVENT_H

#include "formats/events/flat_event.h"
#include "formats/events/task_names.h"

#define SCHED_SYSTEM "sched"

/* An event of our own, and its field. It comes before a switch or a wake-up that has the time of
 * earlier ones, and gives their number: with a stream for each CPU, their order would be lost. */
#define SCHED_TIE "sched_fxtprof_tie"
#define SCHED_TIE_ORDER "order"

/* ftrace calls a thread's id "pid" in its fields, and LTTng calls it "tid". Parsing accepts
 * either. */
enum sched_dialect { SCHED_FTRACE, SCHED_LTTNG };

static inline bool is_switch(const struct fxt_record *record)
{
    return record->kind == FXT_SWITCH || record->kind == FXT_LEGACY_SWITCH;
}

static inline bool is_scheduling(const struct fxt_record *record)
{
    return is_switch(record) || record->kind == FXT_WAKEUP;
}

static inline unsigned scheduling_cpu(const struct fxt_record *record)
{
    return is_switch(record) ? record->context_switch.cpu : record->cpu;
}

/* Perfetto aborts on a scheduling record of any later CPU. */
enum { PERFETTO_CPUS = 4096 };

enum sched_role { SCHED_OUTGOING, SCHED_INCOMING, SCHED_WOKEN, SCHED_ROLES };

/* Returns the id of the thread that has this role in the record, or 0 for none or an idle CPU. */
uint64_t scheduling_thread(const struct fxt_record *record, enum sched_role role);

/* Puts an idle CPU in the place of the outgoing or the incoming thread. The record's arguments are
 * moved to `room`. */
void switch_make_idle(struct fxt_record *record, enum sched_role role,
                      struct fxt_argument room[FXT_MAX_ARGUMENTS]);

/* Fills `event` with a sched_switch or a sched_waking. Returns the thread that was running, or
 * 0. */
uint64_t sched_event_flatten(const struct fxt_record *record, const struct task_names *names,
                             enum sched_dialect dialect, struct flat_event *event);

/* A switch or a wake-up, with the names that the event gave its threads. */
struct sched_event {
    struct fxt_record record; /* points into this struct */
    struct fxt_argument arguments[2];
    unsigned task_count;
    struct {
        uint64_t tid;
        struct fxt_string name;
    } tasks[2];
};

/* Fills `sched` from a switch or a wake-up, and returns false for any other event. `running` is the
 * thread in which the event happened. */
bool sched_event_parse(const struct flat_event *event, unsigned cpu, uint64_t running,
                       struct sched_event *sched);

#endif
