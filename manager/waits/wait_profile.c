#include "manager/waits/wait_profile.h"

#include "base/hash.h"
#include "manager/calls/stack_export.h"
#include "manager/util/locked.h"

enum { MAX_NAMES = 1 << 14, MAX_SITES = 1 << 17, MAX_STUCK = 1 << 16 };

static const char OTHER_OBJECTS[] = "[other objects]";

struct site_figures {
    struct wait_site site; /* first: it is the key */
    struct profile_wait row;
};

struct stuck_wait {
    struct wait_site site;
    struct profile_stuck row;
    uint32_t interval;
};

struct wait_profile {
    GMutex lock;
    GHashTable *names, *sites;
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
    return memcmp(left, right, sizeof(struct wait_site)) == 0;
}

void *wait_profile_new(struct recording *recording)
{
    (void)recording;
    struct wait_profile *waits = g_new0(struct wait_profile, 1);

    waits->names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    waits->sites = g_hash_table_new_full(site_hash, site_equal, g_free, NULL);
    waits->stuck = g_array_new(false, false, sizeof(struct stuck_wait));
    return waits;
}

void wait_profile_free(void *state)
{
    struct wait_profile *waits = state;

    g_hash_table_unref(waits->names);
    g_hash_table_unref(waits->sites);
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

static struct profile_wait *row_for(struct wait_profile *waits, struct wait_site site)
{
    struct site_figures *figures = g_hash_table_lookup(waits->sites, &site);

    if (!figures && g_hash_table_size(waits->sites) >= MAX_SITES) {
        site = (struct wait_site){OTHER_OBJECTS, site.function};
        figures = g_hash_table_lookup(waits->sites, &site);
    }
    if (!figures) {
        figures = g_new(struct site_figures, 1);
        *figures = (struct site_figures){site, {site.object, site.function}};
        g_hash_table_add(waits->sites, figures);
    }
    return &figures->row;
}

void wait_profile_add(struct wait_profile *waits, const struct wait_site *site, bool is_contention,
                      uint64_t ns)
{
    LOCKED(&waits->lock);
    struct profile_wait *row = row_for(waits, *site);

    row->contention = is_contention;
    row->waits++;
    row->wait_ns += ns;
    row->max_ns = MAX(row->max_ns, ns);
}

void wait_profile_add_stuck(struct wait_profile *waits, const struct wait_site *site,
                            uint32_t interval, const struct profile_stuck *stuck)
{
    LOCKED(&waits->lock);
    struct stuck_wait entry = {*site, *stuck, interval};

    entry.row.object = site->object;
    entry.row.function = site->function;
    if (waits->stuck->len < MAX_STUCK)
        g_array_set_size(waits->stuck, waits->stuck->len + 1);
    g_array_index(waits->stuck, struct stuck_wait, waits->stuck_count++ % MAX_STUCK) = entry;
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
        figures->row.waiter = stack_export_row(stacks, figures->site.waiter);
        figures->row.holder = stack_export_row(stacks, figures->site.holder);
        profile_builder_add(builder, SCHEMA_WAITS, &figures->row);
    }
    for (guint i = 0; i < waits->stuck->len; i++) {
        struct stuck_wait *stuck = &g_array_index(waits->stuck, struct stuck_wait, i);
        if (stuck->interval && stuck->interval != latest_interval)
            continue;
        stuck->row.waiter = stack_export_row(stacks, stuck->site.waiter);
        profile_builder_add(builder, SCHEMA_STUCK, &stuck->row);
    }
    stack_export_free(stacks);
    profile_builder_free(builder);
}
