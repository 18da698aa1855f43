#include "analysis/slices/wait_mark.h"

#include <glib.h>

/* Release 0.1 wrote no mark. These are all the waits that it knew, so the lists never grow. */
static const char *const UNMARKED_CONTENTION[] = {"pthread_mutex_lock",
                                                  "pthread_mutex_timedlock",
                                                  "pthread_mutex_clocklock",
                                                  "mtx_lock",
                                                  "mtx_timedlock",
                                                  "pthread_spin_lock",
                                                  "pthread_once",
                                                  "call_once",
                                                  "pthread_rwlock_wrlock",
                                                  "pthread_rwlock_timedwrlock",
                                                  "pthread_rwlock_clockwrlock",
                                                  "pthread_rwlock_rdlock",
                                                  "pthread_rwlock_timedrdlock",
                                                  "pthread_rwlock_clockrdlock",
                                                  NULL};
static const char *const UNMARKED_CONDITIONS[] = {
    "pthread_cond_wait",      "pthread_cond_timedwait",
    "pthread_cond_clockwait", "cnd_wait",
    "cnd_timedwait",          "sem_wait",
    "sem_timedwait",          "sem_clockwait",
    "pthread_barrier_wait",   NULL};
static const char *const UNMARKED_JOINS[] = {"pthread_join", "pthread_timedjoin_np",
                                             "pthread_clockjoin_np", "thrd_join", NULL};

const char *wait_mark_text(enum wait_mark mark)
{
    if (mark == WAIT_MARK_NONE)
        return "none";
    return mark == WAIT_MARK_CONTENTION ? "contention" : "condition";
}

static enum wait_mark parse_mark(struct fxt_string text)
{
    if (fxt_string_is(text, wait_mark_text(WAIT_MARK_NONE)))
        return WAIT_MARK_NONE;
    return fxt_string_is(text, wait_mark_text(WAIT_MARK_CONTENTION)) ? WAIT_MARK_CONTENTION
                                                                     : WAIT_MARK_CONDITION;
}

static bool is_listed(const char *const *names, struct fxt_string name)
{
    while (*names && !fxt_string_is(name, *names))
        names++;
    return *names != NULL;
}

enum wait_mark wait_mark_of(const struct fxt_record *event)
{
    const struct fxt_argument *arguments = event->arguments;

    if (event->argument_count == 0 || arguments[0].type != FXT_ARGUMENT_POINTER ||
        !fxt_string_is(arguments[0].name, "object") || !fxt_string_is(event->category, "lock"))
        return WAIT_MARK_NONE;
    for (unsigned i = 1; i < event->argument_count; i++)
        if (arguments[i].type == FXT_ARGUMENT_STRING &&
            fxt_string_is(arguments[i].name, WAIT_MARK_ARGUMENT))
            return parse_mark(arguments[i].string);
    if (is_listed(UNMARKED_CONTENTION, event->name))
        return WAIT_MARK_CONTENTION;
    if (is_listed(UNMARKED_CONDITIONS, event->name))
        return WAIT_MARK_CONDITION;
    return is_listed(UNMARKED_JOINS, event->name) ? WAIT_MARK_UNMARKED_JOIN : WAIT_MARK_NONE;
}
