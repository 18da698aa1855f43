#include "manager/waits/io_profile.h"

#include "base/hash.h"
#include "manager/calls/stack_export.h"
#include "manager/util/locked.h"
#include "manager/waits/target_text.h"

enum { MAX_EXACT_NAMES = 1 << 13, MAX_NAMES = 1 << 14, MAX_SITES = 1 << 17 };

const char TARGET_DESCRIPTORS[] = "a set of descriptors", TARGET_TIMER[] = "a timer",
           TARGET_SIGNAL[] = "a signal", TARGET_CHILD[] = "a child's end";

static const char OTHER_TARGETS[] = "[other targets]";

/* Its key is the stack, and the row's call, target and `estimated`. */
struct io_site {
    const struct stack *stack;
    struct profile_io row;
};

struct io_profile {
    GMutex lock;
    GHashTable *names, *sites;
    bool has_shared_names;
};

static guint site_hash(const void *key)
{
    const struct io_site *site = key;

    return hash_32((uintptr_t)site->stack + 3 * (uintptr_t)site->row.call +
                   31 * (uintptr_t)site->row.target);
}

static gboolean site_equal(const void *left, const void *right)
{
    const struct io_site *a = left, *b = right;

    return a->stack == b->stack && a->row.call == b->row.call && a->row.target == b->row.target &&
           a->row.estimated == b->row.estimated;
}

static void *io_profile_new(struct recording *recording)
{
    (void)recording;
    struct io_profile *io = g_new0(struct io_profile, 1);

    io->names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    io->sites = g_hash_table_new_full(site_hash, site_equal, g_free, NULL);
    return io;
}

static void io_profile_free(void *state)
{
    struct io_profile *io = state;

    g_hash_table_unref(io->names);
    g_hash_table_unref(io->sites);
    g_free(io);
}

static const char *intern(struct io_profile *io, const char *name, guint room)
{
    char *copy = g_hash_table_lookup(io->names, name);

    if (!copy && g_hash_table_size(io->names) < room)
        g_hash_table_add(io->names, copy = g_strdup(name));
    return copy;
}

const char *io_target_name(struct recording *recording, int fd, const struct target_payload *target,
                           size_t size)
{
    struct io_profile *io = recording_family(recording, FAMILY_IO);
    g_autofree char *exact = target_text(fd, target, size);
    LOCKED(&io->lock);
    const char *name = intern(io, exact, MAX_EXACT_NAMES);

    if (name)
        return name;
    g_autofree char *shared = target_group_text(exact);
    io->has_shared_names = true;
    name = intern(io, shared, MAX_NAMES);
    return name ? name : OTHER_TARGETS;
}

const char *io_target_in(struct decoder *decoder, const struct event *event)
{
    const struct target_payload *target = event->payload;

    if (event->value <= TARGET_OF_CALL && event->size >= sizeof target->kind &&
        event->size <= sizeof *target && target->kind <= TARGET_LOCAL)
        return io_target_name(decoder->recording, (int)event->value, target,
                              event->size - sizeof target->kind);
    decoder->damaged_slots++;
    return NULL;
}

void io_target_set(struct decoder *decoder, int fd, const char *name)
{
    if (!decoder->thread->targets)
        decoder->thread->targets = g_hash_table_new(NULL, NULL);
    g_hash_table_insert(decoder->thread->targets, GINT_TO_POINTER(fd), (char *)name);
}

const char *io_target_of(struct decoder *decoder, int fd)
{
    GHashTable *targets = decoder->thread->targets;
    const char *name = targets ? g_hash_table_lookup(targets, GINT_TO_POINTER(fd)) : NULL;

    return name ? name
                : io_target_name(decoder->recording, fd, &(struct target_payload){TARGET_UNKNOWN},
                                 0);
}

static struct profile_io *row_for(struct io_profile *io, const struct stack *stack,
                                  const struct profile_io *calls)
{
    struct io_site key = {
        stack,
        {calls->call, calls->target, .awaits = calls->awaits, .estimated = calls->estimated}};
    struct io_site *site = g_hash_table_lookup(io->sites, &key);

    /* The stack says more than the target, so it is given up last. */
    if (!site && g_hash_table_size(io->sites) >= MAX_SITES) {
        io->has_shared_names = true;
        key.row.target = OTHER_TARGETS;
        site = g_hash_table_lookup(io->sites, &key);
    }
    if (!site && g_hash_table_size(io->sites) >= MAX_SITES + MAX_SITES / 4) {
        key.stack = NULL;
        site = g_hash_table_lookup(io->sites, &key);
    }
    if (!site)
        g_hash_table_add(io->sites, site = g_memdup2(&key, sizeof key));
    return &site->row;
}

void io_profile_add(struct recording *recording, const struct stack *stack,
                    const struct profile_io *calls)
{
    struct io_profile *io = recording_family(recording, FAMILY_IO);
    LOCKED(&io->lock);
    struct profile_io *row = row_for(io, stack, calls);

    row->calls += calls->calls;
    row->bytes += calls->bytes;
    row->wait_ns += calls->wait_ns;
    row->blocked_ns += calls->blocked_ns;
    row->max_ns = MAX(row->max_ns, calls->max_ns);
}

static void note_shared_names(struct recording *recording)
{
    const struct io_profile *io = recording_family(recording, FAMILY_IO);

    if (io->has_shared_names)
        recording_note(recording, "I/O had very many targets, so the later ones share rows", 0);
}

void io_profile_offer(struct recording *recording, struct recent_rows *rows)
{
    struct io_profile *io = recording_family(recording, FAMILY_IO);
    LOCKED(&io->lock);
    GHashTableIter sites;
    void *value;

    for (g_hash_table_iter_init(&sites, io->sites); g_hash_table_iter_next(&sites, &value, NULL);) {
        const struct io_site *site = value;
        recent_rows_offer(rows, SCHEMA_IO, site, &site->row, (struct row_stacks){site->stack});
    }
}

static void io_profile_export(struct recording *recording, struct profile *profile)
{
    struct io_profile *io = recording_family(recording, FAMILY_IO);
    struct profile_builder *builder = profile_builder_new(profile);
    struct stack_export *stacks = stack_export_new(recording_symbols(recording), builder);
    GHashTableIter sites;
    void *value;

    for (g_hash_table_iter_init(&sites, io->sites); g_hash_table_iter_next(&sites, &value, NULL);) {
        struct io_site *site = value;
        site->row.stack = stack_export_row(stacks, site->stack);
        profile_builder_add(builder, SCHEMA_IO, &site->row);
    }
    stack_export_free(stacks);
    profile_builder_free(builder);
}

const struct event_family IO_FAMILY = {
    .create = io_profile_new,
    .destroy = io_profile_free,
    .flush = note_shared_names,
    .export = io_profile_export,
};
