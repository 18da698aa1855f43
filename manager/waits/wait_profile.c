#include "manager/waits/wait_profile.h"

#include "base/hash.h"
#include "manager/calls/stack_export.h"
#include "manager/util/locked.h"
#include "manager/waits/futex_use.h"
#include "support/library_code.h"

enum { MAX_NAMES = 1 << 14, MAX_SITES = 1 << 17, MAX_STUCK = 1 << 16 };

static const char OTHER_OBJECTS[] = "[other objects]";
const char OMP_BARRIER[] = "omp barrier";

/* Its key is the site and `row.contention`. */
struct site_figures {
    struct wait_site site;
    struct profile_wait row;
};

struct stuck_wait {
    struct wait_site site;
    struct profile_stuck row;
    struct process_info *process;
    uint32_t interval;
};

struct wait_profile {
    GMutex lock;
    GHashTable *names, *sites;
    GHashTable *futex_uses; /* an enum futex_use for each stack */
    GArray *stuck; /* past MAX_STUCK, a ring: the latest processes are the ones that were killed */
    uint64_t stuck_count;
};

static guint site_hash(const void *key)
{
    const struct wait_site *site = key;
    const uint64_t sum = (uintptr_t)site->object + 3 * (uintptr_t)site->function +
                         31 * (uintptr_t)site->waiter + 1021 * (uintptr_t)site->holder;

    return hash_32(sum);
}

static gboolean site_equal(const void *left, const void *right)
{
    const struct site_figures *a = left, *b = right;

    return memcmp(&a->site, &b->site, sizeof a->site) == 0 &&
           a->row.contention == b->row.contention;
}

static void stuck_wait_clear(void *pointer)
{
    process_info_unref(((struct stuck_wait *)pointer)->process);
}

void *wait_profile_new(struct recording *recording)
{
    (void)recording;
    struct wait_profile *waits = g_new0(struct wait_profile, 1);

    waits->names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    waits->sites = g_hash_table_new_full(site_hash, site_equal, g_free, NULL);
    waits->stuck = g_array_new(false, false, sizeof(struct stuck_wait));
    g_array_set_clear_func(waits->stuck, stuck_wait_clear);
    waits->futex_uses = g_hash_table_new(NULL, NULL);
    return waits;
}

void wait_profile_free(void *state)
{
    struct wait_profile *waits = state;

    g_hash_table_unref(waits->names);
    g_hash_table_unref(waits->sites);
    g_hash_table_unref(waits->futex_uses);
    g_array_unref(waits->stuck);
    g_free(waits);
}

const char *wait_profile_name(struct wait_profile *waits, const char *name)
{
    LOCKED(&waits->lock);
    char *copy = g_hash_table_lookup(waits->names, name);

    if (!copy && g_hash_table_size(waits->names) < MAX_NAMES)
        g_hash_table_add(waits->names, copy = g_strdup(name));
    return copy ? copy : OTHER_OBJECTS;
}

static struct profile_wait *row_for(struct wait_profile *waits, struct wait_site site,
                                    bool is_contention)
{
    struct site_figures key = {site, {.function = site.function, .contention = is_contention}};
    struct site_figures *figures = g_hash_table_lookup(waits->sites, &key);

    if (!figures && g_hash_table_size(waits->sites) >= MAX_SITES) {
        key.site = (struct wait_site){OTHER_OBJECTS, site.function};
        figures = g_hash_table_lookup(waits->sites, &key);
    }
    if (!figures)
        g_hash_table_add(waits->sites, figures = g_memdup2(&key, sizeof key));
    return &figures->row;
}

void wait_profile_add(struct wait_profile *waits, const struct wait_site *site,
                      enum awaited awaited, uint64_t ns, bool is_estimate)
{
    LOCKED(&waits->lock);
    struct profile_wait *row = row_for(waits, *site, awaited == AWAITS_LOCK);

    row->estimated |= is_estimate;
    row->waits++;
    row->wait_ns += ns;
    row->max_ns = MAX(row->max_ns, ns);
}

void wait_profile_add_stuck(struct wait_profile *waits, const struct wait_site *site,
                            struct process_info *process, uint32_t interval,
                            const struct profile_stuck *stuck)
{
    LOCKED(&waits->lock);
    const struct stuck_wait entry = {*site, *stuck, process_info_ref(process), interval};

    if (waits->stuck->len < MAX_STUCK) {
        g_array_append_val(waits->stuck, entry);
    } else {
        struct stuck_wait *oldest =
            &g_array_index(waits->stuck, struct stuck_wait, waits->stuck_count % MAX_STUCK);
        stuck_wait_clear(oldest);
        *oldest = entry;
    }
    waits->stuck_count++;
}

/* Never 0, which stands for no end at all. */
static uint64_t end_id(uint32_t interval)
{
    return (uint64_t)interval + 1;
}

void wait_profile_add_running(struct process_info *process, uint32_t interval)
{
    process->ran_until = end_id(interval);
}

enum awaited wait_profile_judge_futex(struct recording *recording, const struct stack *stack,
                                      bool looks_like_mutex)
{
    struct wait_profile *waits = wait_profile_of(recording);
    void *known;

    g_mutex_lock(&waits->lock);
    const bool is_known = g_hash_table_lookup_extended(waits->futex_uses, stack, NULL, &known);
    g_mutex_unlock(&waits->lock);
    enum futex_use use = is_known ? (enum futex_use)GPOINTER_TO_UINT(known)
                                  : futex_use_of(recording_symbols(recording), stack);
    const bool is_disproved = use == FUTEX_USE_UNKNOWN && !looks_like_mutex;

    /* A counter may pass through a mutex's value later. */
    if (is_disproved) {
        use = FUTEX_USE_CONDITION;
        recording_note(recording, PROFILE_UNKNOWN_FUTEXES, 0);
    }
    if (!is_known || is_disproved) {
        LOCKED(&waits->lock);
        g_hash_table_insert(waits->futex_uses, (void *)stack, GUINT_TO_POINTER(use));
    }
    return use == FUTEX_USE_CONDITION ? AWAITS_CONDITION : AWAITS_LOCK;
}

static const char *object_of(struct recording *recording, struct profile *profile,
                             const struct wait_site *site)
{
    const struct stack *frame = site->waiter;

    if (site->object != OMP_BARRIER)
        return site->object;
    while (frame && frame->module &&
           code_owner_of(NULL, NULL, frame->module->path) == CODE_OF_SYSTEM)
        frame = frame->caller;
    if (!frame)
        return OMP_BARRIER;
    g_autofree char *place = stack_describe(recording_symbols(recording), frame);
    g_autofree char *name = g_strconcat(OMP_BARRIER, " in ", place, NULL);
    return profile_intern(profile, name);
}

void wait_profile_offer(struct wait_profile *waits, struct recent_rows *rows)
{
    LOCKED(&waits->lock);
    GHashTableIter sites;
    void *value;

    g_hash_table_iter_init(&sites, waits->sites);
    while (g_hash_table_iter_next(&sites, &value, NULL)) {
        const struct site_figures *figures = value;
        struct profile_wait row = figures->row;
        row.object = figures->site.object;
        recent_rows_offer(rows, SCHEMA_WAITS, figures, &row,
                          (struct row_stacks){figures->site.waiter, figures->site.holder});
    }
}

void wait_profile_export(struct recording *recording, struct profile *profile)
{
    struct wait_profile *waits = wait_profile_of(recording);
    const uint32_t latest_interval = recording_intervals(recording)->latest;
    LOCKED(&waits->lock);
    struct profile_builder *builder = profile_builder_new(profile);
    struct stack_export *stacks = stack_export_new(recording_symbols(recording), builder);
    GHashTableIter sites;
    void *value;

    for (g_hash_table_iter_init(&sites, waits->sites);
         g_hash_table_iter_next(&sites, &value, NULL);) {
        struct site_figures *figures = value;
        figures->row.object = object_of(recording, profile, &figures->site);
        figures->row.waiter = stack_export_row(stacks, figures->site.waiter);
        figures->row.holder = stack_export_row(stacks, figures->site.holder);
        profile_builder_add(builder, SCHEMA_WAITS, &figures->row);
    }
    for (guint i = 0; i < waits->stuck->len; i++) {
        struct stuck_wait *stuck = &g_array_index(waits->stuck, struct stuck_wait, i);
        if (stuck->interval && stuck->interval != latest_interval)
            continue;
        stuck->row.pid = stuck->process->pid;
        stuck->row.object = object_of(recording, profile, &stuck->site);
        stuck->row.function = stuck->site.function;
        stuck->row.was_killed = stuck->process->was_killed;
        stuck->row.others_ran = stuck->process->ran_until == end_id(stuck->interval);
        stuck->row.waiter = stack_export_row(stacks, stuck->site.waiter);
        profile_builder_add(builder, SCHEMA_STUCK, &stuck->row);
    }
    stack_export_free(stacks);
    profile_builder_free(builder);
}
