#include "manager/calls/thread_table.h"

#include "analysis/profile/profile_builder.h"
#include "manager/util/locked.h"

enum { MAX_TRACKS = 1 << 16 };

struct thread_table *thread_table_new(void)
{
    struct thread_table *thread_table = g_new0(struct thread_table, 1);

    thread_table->tracks = g_ptr_array_new_with_free_func(track_unref);
    return thread_table;
}

void thread_table_free(struct thread_table *thread_table)
{
    g_ptr_array_unref(thread_table->tracks);
    g_free(thread_table);
}

void thread_table_add(struct thread_table *thread_table, struct track *track)
{
    LOCKED(&thread_table->lock);

    if (thread_table->tracks->len < MAX_TRACKS) {
        g_ptr_array_add(thread_table->tracks, track_ref(track));
        return;
    }
    thread_table->others.name = "[other threads]";
    thread_table->others.calls += track->calls;
    thread_table->others.total_ns += track->total_ns;
    thread_table->others.stall_ns += track->stall_ns;
}

void thread_table_export(struct thread_table *thread_table, struct profile *profile)
{
    LOCKED(&thread_table->lock);
    struct profile_builder *builder = profile_builder_new(profile);

    for (guint i = 0; i < thread_table->tracks->len; i++) {
        const struct track *track = thread_table->tracks->pdata[i];
        profile_builder_add(
            builder, SCHEMA_THREADS,
            &(struct profile_thread){track->process->pid, track->tid, track->process->name,
                                     track->name, track->calls, track->total_ns, track->stall_ns});
    }
    if (thread_table->others.name)
        profile_builder_add(builder, SCHEMA_THREADS, &thread_table->others);
    profile_builder_free(builder);
}
