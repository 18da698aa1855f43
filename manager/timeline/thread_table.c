#include "manager/timeline/thread_table.h"

#include "analysis/profile/profile_builder.h"
#include "manager/util/locked.h"

enum { MAX_TRACKS = 1 << 16 };

struct roster *roster_new(void)
{
    struct roster *roster = g_new0(struct roster, 1);

    roster->tracks = g_ptr_array_new_with_free_func(track_unref);
    return roster;
}

void roster_free(struct roster *roster)
{
    g_ptr_array_unref(roster->tracks);
    g_free(roster);
}

void roster_add(struct roster *roster, struct track *track)
{
    LOCKED(&roster->lock);

    if (roster->tracks->len < MAX_TRACKS) {
        g_ptr_array_add(roster->tracks, track_ref(track));
        return;
    }
    roster->others.name = "[other threads]";
    roster->others.calls += track->calls;
    roster->others.total_ns += track->total_ns;
    roster->others.stall_ns += track->stall_ns;
}

void roster_export(struct roster *roster, struct profile *profile)
{
    LOCKED(&roster->lock);
    struct profile_builder *builder = profile_builder_new(profile);

    for (guint i = 0; i < roster->tracks->len; i++) {
        const struct track *track = roster->tracks->pdata[i];
        profile_builder_add(
            builder, SCHEMA_THREADS,
            &(struct profile_thread){track->process->pid, track->tid, track->process->name,
                                     track->name, track->calls, track->total_ns, track->stall_ns});
    }
    if (roster->others.name)
        profile_builder_add(builder, SCHEMA_THREADS, &roster->others);
    profile_builder_free(builder);
}
