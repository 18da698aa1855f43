#include "cli/check/switches.h"

#include <inttypes.h>

#include "formats/events/sched_event.h"

struct switch_check {
    struct findings *findings;
    GHashTable *threads; /* by tid */
};

struct thread_history {
    uint64_t time; /* of its last record */
    bool is_running;
};

struct switch_check *switch_check_new(struct findings *findings)
{
    struct switch_check *check = g_new(struct switch_check, 1);
    *check = (struct switch_check){findings, g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    return check;
}

void switch_check_free(struct switch_check *check)
{
    g_hash_table_unref(check->threads);
    g_free(check);
}

static void check_role(struct switch_check *check, const struct fxt_record *record, uint64_t offset,
                       enum sched_role role)
{
    uint64_t tid = scheduling_thread(record, role);
    if (tid == 0)
        return;
    struct thread_history *thread = g_hash_table_lookup(check->threads, GSIZE_TO_POINTER(tid));
    if (!thread) {
        thread = g_new0(struct thread_history, 1);
        g_hash_table_insert(check->threads, GSIZE_TO_POINTER(tid), thread);
    }
    if (record->time < thread->time)
        findings_add(check->findings, FINDING_SCHEDULING, offset,
                     "this record of thread %" PRIu64
                     " comes after a later one, so Perfetto gives a state a negative length",
                     tid);
    else if (role == SCHED_INCOMING && thread->is_running)
        findings_add(check->findings, FINDING_WARNING, offset,
                     "thread %" PRIu64 " starts to run, but its last run never ended", tid);
    thread->time = record->time;
    if (role != SCHED_WOKEN)
        thread->is_running = role == SCHED_INCOMING;
}

void switch_check_add(struct switch_check *check, const struct fxt_record *record, uint64_t offset)
{
    for (enum sched_role role = 0; role < SCHED_ROLES; role++)
        check_role(check, record, offset, role);
}
