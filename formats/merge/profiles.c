#include "analysis/perfetto/perfetto_data.h"
#include "analysis/profile/profile_builder.h"
#include "analysis/slices/profile_load.h"
#include "formats/merge/part.h"

static const char *labelled(const struct merge *merge, const struct merge_part *part,
                            struct profile *profile, const char *process)
{
    g_autofree char *name = process ? merge_process_name(merge, part, fxt_string(process)) : NULL;

    return profile_intern(profile, name);
}

static void remap_id(struct merge *merge, const struct merge_part *part, uint64_t *id)
{
    *id = merge_id(merge, part->machine, *id);
}

static void remap_time(const struct merge_part *part, uint64_t *time)
{
    __int128 moved = (__int128)*time + part->shift;

    *time = (uint64_t)MAX(moved, 0);
}

static void remap_profile(struct merge *merge, const struct merge_part *part,
                          struct profile *profile)
{
    for (guint i = 0; i < profile->threads->len; i++) {
        struct profile_thread *thread = PROFILE_ROW(profile->threads, thread, i);

        remap_id(merge, part, &thread->pid);
        remap_id(merge, part, &thread->tid);
        thread->process = labelled(merge, part, profile, thread->process);
    }
    for (guint i = 0; i < profile->stuck->len; i++) {
        struct profile_stuck *stuck = PROFILE_ROW(profile->stuck, stuck, i);

        remap_id(merge, part, &stuck->pid);
        remap_id(merge, part, &stuck->tid);
        remap_id(merge, part, &stuck->owner_tid);
        remap_id(merge, part, &stuck->awaited_pid);
    }
    for (guint i = 0; i < profile->allocations->len; i++)
        remap_id(merge, part, &PROFILE_ROW(profile->allocations, allocation, i)->pid);
    for (guint i = 0; i < profile->processes->len; i++) {
        struct profile_process *process = PROFILE_ROW(profile->processes, process, i);

        remap_id(merge, part, &process->pid);
        remap_time(part, &process->peak_ns);
        remap_time(part, &process->end_ns);
        process->name = labelled(merge, part, profile, process->name);
    }
    for (guint i = 0; i < profile->residents->len; i++) {
        struct profile_resident *resident = PROFILE_ROW(profile->residents, resident, i);

        remap_id(merge, part, &resident->pid);
        resident->name = labelled(merge, part, profile, resident->name);
    }
    for (guint i = 0; i < profile->sample_points->len; i++) {
        struct profile_sample_point *point = PROFILE_ROW(profile->sample_points, sample_point, i);

        remap_id(merge, part, &point->pid);
        remap_id(merge, part, &point->tid);
        remap_time(part, &point->time_ns);
        point->cpu += part->machine->first_cpu;
    }
    for (guint i = 0; i < profile->slow_calls->len; i++) {
        struct profile_slow_call *call = PROFILE_ROW(profile->slow_calls, slow_call, i);

        remap_id(merge, part, &call->pid);
        remap_id(merge, part, &call->tid);
        remap_time(part, &call->start_ns);
    }
    remap_time(part, &profile->run.start_ns);
    remap_time(part, &profile->run.end_ns);
}

/* Describes the run of the summed profile. It has no single rank, and uses the merged trace's
 * clock. */
static void describe_sum(const struct merge *merge, struct profile *sum)
{
    struct profile_run *run = &sum->run;
    const uint64_t times[] = {run->start_ns, run->end_ns};

    run->host = *merge->origin.host ? profile_intern(sum, merge->origin.host) : NULL;
    run->rank = merge->count > 1 ? NULL : run->rank;
    for (size_t i = 0; i < G_N_ELEMENTS(times); i++) {
        bool known = merge->origin.has_wall_clock;

        run->wall_clock[i].monotonic_ns = known ? times[i] : 0;
        run->wall_clock[i].realtime_ns = known ? times[i] + (uint64_t)merge->origin.wall_offset : 0;
    }
}

/* If a part has calls but stores no profile, one is computed, or reports would leave those calls
 * out. */
static bool add_part(struct merge *merge, const struct merge_part *part, struct profile *sum,
                     GError **error)
{
    if (!part->has_profile && !part->has_calls)
        return true;

    struct profile *profile = profile_load(part->fxt_path, NULL, error);
    if (!profile)
        return false;
    remap_profile(merge, part, profile);
    profile_add(sum, profile);
    profile_free(profile);
    return true;
}

bool merge_profiles(struct merge *merge, struct fxt_writer *writer, GError **error)
{
    struct profile *sum = profile_new();
    bool any_stored = false, added = true;

    for (unsigned i = 0; i < merge->count; i++)
        any_stored |= merge->parts[i].has_profile;
    for (unsigned i = 0; any_stored && added && i < merge->count; i++)
        added = add_part(merge, &merge->parts[i], sum, error);
    if (any_stored && added) {
        describe_sum(merge, sum);
        profile_write(sum, writer);
        perfetto_data_write(sum, writer);
    }
    profile_free(sum);
    return added;
}
