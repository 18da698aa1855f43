#include "manager/waits/wakeups.h"

#include "analysis/slices/wait_mark.h"
#include "manager/util/locked.h"
#include "manager/waits/object_names.h"
#include "manager/waits/wait_profile.h"

enum {
    /* Detached threads are never joined, so this many ends are kept and then forgotten. */
    MAX_UNJOINED = 1 << 15,
    /* A wait this short that no release ended found its object free again. */
    SHORTEST_UNEXPLAINED_NS = 2000,
};

struct object {
    const char *name;
    uint64_t owner;
    GQueue waiting;  /* waits without a cause, oldest first */
    GQueue released; /* waits with one, whose threads have yet to run */
    GQueue signals;  /* releases that will each end one of `waiting`, oldest first */
    struct release *latest, *latest_exclusive;
};

struct wakeups {
    GHashTable *objects;  /* by address */
    GHashTable *unjoined; /* a pthread_t to the release that is its end */
    GHashTable *names;
};

enum awaited awaited_in_function(enum wait_kind kind, const char *name)
{
    if (kind == WAIT_LOCK || kind == WAIT_SHARED_LOCK || kind == WAIT_FILE_LOCK)
        return AWAITS_LOCK;
    return strstr(name, "_timed") || strstr(name, "_clock") ? AWAITS_CONDITION_OR_TIME
                                                            : AWAITS_CONDITION;
}

struct release *release_new(enum release_kind kind, const struct stack *stack,
                            struct timeline_event *event)
{
    struct release release = {kind, 0, stack, event};

    return g_rc_box_dup(sizeof release, &release);
}

static void release_clear(void *release)
{
    timeline_event_unref(((struct release *)release)->event);
}

static void release_unref(void *release)
{
    if (release)
        g_rc_box_release_full(release, release_clear);
}

static void release_assign(struct release **place, struct release *release)
{
    release_unref(*place);
    *place = g_rc_box_acquire(release);
}

static void wait_free(struct wait *wait)
{
    release_unref(wait->arrival);
    release_unref(wait->cause);
    timeline_event_unref(wait->event);
    g_free(wait);
}

static void object_free(void *pointer)
{
    struct object *object = pointer;

    for (GList *link; (link = g_queue_pop_head_link(&object->waiting)) ||
                      (link = g_queue_pop_head_link(&object->released));)
        wait_free(link->data);
    g_queue_clear_full(&object->signals, release_unref);
    release_unref(object->latest);
    release_unref(object->latest_exclusive);
    g_free(object);
}

static struct wakeups *wakeups_of(const struct process_state *process)
{
    return process->families[FAMILY_WAITS];
}

void *wakeups_new(struct process_state *process, struct process_state *parent)
{
    (void)process, (void)parent;
    struct wakeups *wakeups = g_new(struct wakeups, 1);

    wakeups->objects = g_hash_table_new_full(NULL, NULL, NULL, object_free);
    wakeups->unjoined = g_hash_table_new_full(NULL, NULL, NULL, release_unref);
    wakeups->names = g_hash_table_new(NULL, NULL);
    return wakeups;
}

void wakeups_free(void *state)
{
    struct wakeups *wakeups = state;

    g_hash_table_unref(wakeups->objects);
    g_hash_table_unref(wakeups->unjoined);
    g_hash_table_unref(wakeups->names);
    g_free(wakeups);
}

static void *key_of(const struct ordered_event *ordered)
{
    return GSIZE_TO_POINTER(ordered->words[0]);
}

static struct object *object_of(const struct process_state *process,
                                const struct ordered_event *ordered)
{
    return g_hash_table_lookup(wakeups_of(process)->objects, key_of(ordered));
}

/* A thread's name is only certain once it has ended. */
static const char *name_thread(struct process_state *process, const struct wait *wait)
{
    g_autofree char *name =
        wait->cause ? g_strconcat("end of ", track_name(wait->cause->event->track), NULL)
                    : g_strdup("a thread's end");

    return wait_profile_name(wait_profile_of(process->recording), name);
}

/* Both compilers give each name of a critical section a variable, as in ".gomp_critical_user_log".
 * clang adds ".var". For a section without a name, the hook may have one of its own. */
static const char *name_critical_section(struct process_state *process, const char *variable)
{
    static const char PREFIX[] = ".gomp_critical_user_";
    const bool is_compilers = g_str_has_prefix(variable, PREFIX);
    const char *name = is_compilers ? variable + strlen(PREFIX) : variable;
    const int length = (int)(is_compilers ? strcspn(name, ".") : strlen(name));
    g_autofree char *text = length > 0 ? g_strdup_printf("omp critical (%.*s)", length, name)
                                       : g_strdup("omp critical");

    return wait_profile_name(wait_profile_of(process->recording), text);
}

static const char *name_of(struct process_state *process, const struct ordered_event *ordered)
{
    const struct wait *wait = ordered->pointer;
    const uint64_t address = ordered->words[0];

    if (wait->call == WAIT_IN_omp_barrier)
        return OMP_BARRIER;
    if (wait->call == WAIT_IN_omp_critical && address == UNNAMED_CRITICAL_SECTION)
        return name_critical_section(process, "");
    const char *name = name_object(process, wakeups_of(process)->names, address, ordered->ticks);
    return wait->call == WAIT_IN_omp_critical ? name_critical_section(process, name) : name;
}

void wait_began(struct process_state *process, const struct ordered_event *ordered)
{
    struct wait *wait = ordered->pointer;
    struct object *object = object_of(process, ordered);

    if (!object) {
        object = g_new0(struct object, 1);
        g_hash_table_insert(wakeups_of(process)->objects, key_of(ordered), object);
    }
    if (!object->name && !wait->name && wait->kind != WAIT_THREAD)
        object->name = name_of(process, ordered);
    if (wait->owner)
        object->owner = wait->owner;
    wait->ticks = ordered->ticks;
    wait->link.data = wait;
    g_queue_push_tail_link(&object->waiting, &wait->link);
}

static void release_all(struct object *object, struct release *release)
{
    for (GList *link; (link = g_queue_pop_head_link(&object->waiting));) {
        release_assign(&((struct wait *)link->data)->cause, release);
        g_queue_push_tail_link(&object->released, link);
    }
    g_queue_clear_full(&object->signals, release_unref);
}

static void set_object_name(struct timeline_event *event, const char *name)
{
    event->arguments[ARGUMENT_OBJECT_NAME].string = fxt_string(name);
}

void object_released(struct process_state *process, const struct ordered_event *ordered)
{
    struct release *release = ordered->pointer;
    struct object *object = object_of(process, ordered);

    release->ticks = ordered->ticks;
    if (object) {
        set_object_name(release->event, object->name);
        object->owner = 0;
        release_assign(&object->latest, release);
        if (release->kind == RELEASE_LOCK)
            release_assign(&object->latest_exclusive, release);
        else if (release->kind == RELEASE_ALL)
            release_all(object, release);
        else if (release->kind == RELEASE_ONE && object->signals.length < object->waiting.length)
            g_queue_push_tail(&object->signals, g_rc_box_acquire(release));
    }
    release_unref(release);
}

void object_taken(struct process_state *process, const struct ordered_event *ordered)
{
    struct object *object = object_of(process, ordered);
    const struct wait *first = object ? g_queue_peek_head(&object->waiting) : NULL;

    if (first && first->kind == WAIT_SIGNAL)
        release_unref(g_queue_pop_head(&object->signals));
    else if (first)
        object->owner = ordered->words[1];
}

void thread_ended(struct process_state *process, const struct ordered_event *ordered)
{
    GHashTable *unjoined = wakeups_of(process)->unjoined;

    ((struct release *)ordered->pointer)->ticks = ordered->ticks;
    if (g_hash_table_size(unjoined) == MAX_UNJOINED)
        g_hash_table_remove_all(unjoined);
    g_hash_table_insert(unjoined, key_of(ordered), ordered->pointer);
}

/* libc does not say which thread a signal woke, but it must have been one that was waiting by
 * then. */
static struct release *take_signal(struct object *object, const struct wait *wait)
{
    for (GList *link = object->signals.head; link; link = link->next) {
        struct release *signal = link->data;
        if (signal->ticks >= wait->ticks) {
            g_queue_delete_link(&object->signals, link);
            return signal;
        }
    }
    return NULL;
}

/* For a wait that got what it waited for, and that no release has claimed. */
static struct release *find_cause(struct process_state *process,
                                  const struct ordered_event *ordered, struct object *object)
{
    const struct wait *wait = ordered->pointer;
    struct release *latest = wait->kind == WAIT_SHARED_LOCK && object->latest_exclusive
                                 ? object->latest_exclusive
                                 : object->latest;
    void *end = NULL;

    if (wait->kind == WAIT_SIGNAL)
        return take_signal(object, wait);
    if (wait->kind != WAIT_THREAD)
        return latest && latest->ticks >= wait->ticks ? g_rc_box_acquire(latest) : NULL;
    g_hash_table_steal_extended(wakeups_of(process)->unjoined, key_of(ordered), NULL, &end);
    return end;
}

/* When the first thread leaves a barrier, all have arrived and none has arrived a second time. */
static void open_barrier(struct object *object)
{
    struct release *arrival = ((struct wait *)g_queue_peek_tail(&object->waiting))->arrival;

    if (!arrival)
        return;
    set_object_name(arrival->event, object->name);
    release_all(object, arrival);
}

/* At the end of a parallel region, nothing shows a worker leaving the barrier until it gets more
 * work. */
static bool has_idled(const struct wait *wait)
{
    return wait->call == WAIT_IN_omp_barrier &&
           (wait->is_stuck ? wait->cause != NULL : wait->result == RESULT_IDLED);
}

static void leave_object(struct process_state *process, const struct ordered_event *ordered,
                         struct object *object)
{
    struct wait *wait = ordered->pointer;
    const bool got_it = (wait->result == 0 && !wait->is_stuck) || has_idled(wait);

    if (got_it && wait->kind == WAIT_BARRIER && !wait->cause)
        open_barrier(object);
    g_queue_unlink(wait->cause ? &object->released : &object->waiting, &wait->link);
    if (!got_it)
        g_clear_pointer(&wait->cause, release_unref);
    else if (!wait->cause)
        wait->cause = find_cause(process, ordered, object);
    if (got_it && wait->kind == WAIT_LOCK)
        object->owner = wait->tid;
    if (object->signals.length > object->waiting.length)
        release_unref(g_queue_pop_head(&object->signals));
}

static bool was_needless(const struct wait *wait)
{
    if (wait->cause)
        return wait->cause == wait->arrival;
    return wait->result == RESULT_NO_WAIT ||
           (wait->result == 0 && !wait->is_stuck && wait->ns < SHORTEST_UNEXPLAINED_NS);
}

static enum wait_mark mark_of(const struct wait *wait)
{
    if (wait->kind == WAIT_THREAD && wait->cause && wait->cause->ticks < wait->ticks)
        return WAIT_MARK_NONE;
    return wait->awaits == AWAITS_LOCK ? WAIT_MARK_CONTENTION : WAIT_MARK_CONDITION;
}

/* Waits and objects hold the kernel's thread ids, and the row gets the trace's. */
static struct profile_stuck stuck_row(struct process_state *process, const struct wait *wait,
                                      uint64_t owner)
{
    return (struct profile_stuck){
        .tid = process_threads_trace_id(process->threads, wait->tid),
        .owner_tid = process_threads_trace_id(process->threads, (uint32_t)owner),
        .wait_ns = wait->ns,
        .awaits = wait->awaits,
        .awaited_pid = wait->awaited_pid,
    };
}

void wakeups_offer_unfinished(struct process_state *process, struct recent_rows *rows, uint64_t now)
{
    LOCKED(&process->sequencer.lock);
    GHashTableIter objects;
    void *value;

    g_hash_table_iter_init(&objects, wakeups_of(process)->objects);
    while (g_hash_table_iter_next(&objects, NULL, &value)) {
        const struct object *object = value;
        for (const GList *link = object->waiting.head; link; link = link->next) {
            const struct wait *wait = link->data;
            /* A worker may be setting the members that are for wait_ended. */
            const struct profile_stuck row = {
                process->info->pid,
                process_threads_trace_id(process->threads, wait->tid),
                process_threads_trace_id(process->threads, (uint32_t)object->owner),
                wait->name     ? wait->name
                : object->name ? object->name
                               : "a thread's end",
                wait->function,
                .awaits = wait->awaits};
            recent_rows_offer_unfinished(rows, row, wait->stack, wait->start, now);
        }
    }
}

static void count(struct process_state *process, const struct wait *wait, const char *name,
                  uint64_t owner)
{
    struct wait_profile *waits = wait_profile_of(process->recording);
    const struct wait_site site = {name, wait->function, wait->stack,
                                   wait->cause ? wait->cause->stack : NULL};

    if (wait->is_stuck) {
        const struct profile_stuck row = stuck_row(process, wait, owner);
        wait_profile_add_stuck(waits, &site, process->info, wait->interval, &row);
    } else if (mark_of(wait) != WAIT_MARK_NONE) {
        wait_profile_add(waits, &site, wait->awaits, wait->ns, false);
    }
}

/* A wait that is stuck outweighs all others: it is what the user came to see. */
static void show(struct recording *recording, struct wait *wait, const char *name)
{
    struct timeline_event *event = g_steal_pointer(&wait->event);

    set_object_name(event, name);
    event->arguments[ARGUMENT_WAIT_MARK].string = fxt_string(wait_mark_text(mark_of(wait)));
    event->extra_record = EXTRA_RECORD_OBJECT;
    event->cause = wait->cause ? timeline_event_ref(wait->cause->event) : NULL;
    recording_keep_event(recording, quota_of_wait(wait->awaits), event,
                         wait->is_stuck ? INT64_MAX : wait->ns);
}

static void record(struct process_state *process, struct wait *wait, const char *name,
                   uint64_t owner)
{
    count(process, wait, name, owner);
    if (wait->event)
        show(process->recording, wait, name);
}

/* Ends the wait where the barrier opened, and records the rest as a wait for work. */
static void split_off_idling(struct process_state *process, struct wait *wait)
{
    const uint64_t end = wait->start + wait->ns;
    const uint64_t opened = CLAMP(wait->cause->event->record.time, wait->start, end);
    struct wait idling = *wait;

    idling.function = "omp_idle";
    idling.cause = NULL;
    idling.ns = end - opened;
    idling.event = NULL;
    if (wait->event && wait->event->holds_calls) {
        /* A signal handler ran in one part or the other. */
        g_clear_pointer(&wait->event, timeline_event_unref);
    } else if (wait->event && opened < end) {
        struct fxt_record rest = wait->event->record;
        rest.time = opened + 1;
        rest.name = fxt_string(idling.function);
        idling.event = timeline_event_new_copy(wait->event->track,
                                               call_ref_acquire(wait->event->inside), &rest);
        wait->event->record.event.end_time = opened;
        wait->event->record.argument_count = ARGUMENT_WAIT_MARK + 1;
    }
    wait->ns = opened - wait->start;
    wait->is_stuck = false;
    record(process, &idling, "a parallel region", 0);
}

void wait_ended(struct process_state *process, const struct ordered_event *ordered)
{
    struct wait *wait = ordered->pointer;
    struct object *object = object_of(process, ordered);

    leave_object(process, ordered, object);
    if (has_idled(wait) && wait->cause)
        split_off_idling(process, wait);
    if (!was_needless(wait))
        record(process, wait,
               wait->kind == WAIT_THREAD ? name_thread(process, wait)
               : wait->name              ? wait->name
                                         : object->name,
               object->owner);
    wait_free(wait);
    if (object->waiting.length + object->released.length == 0)
        g_hash_table_remove(wakeups_of(process)->objects, key_of(ordered));
}
