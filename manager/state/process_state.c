#include "manager/state/process_state.h"

static void create_families(struct process_state *process, struct process_state *parent)
{
    const struct event_family *const *families = recording_families(process->recording);

    for (enum family_id id = 0; id < FAMILY_COUNT; id++)
        if (families[id]->process_create)
            process->families[id] = families[id]->process_create(process, parent);
}

static void destroy_families(struct process_state *process)
{
    const struct event_family *const *families = recording_families(process->recording);

    for (enum family_id id = 0; id < FAMILY_COUNT; id++)
        if (families[id]->process_destroy)
            families[id]->process_destroy(g_steal_pointer(&process->families[id]));
}

static void create_modules(struct process_state *process, struct arena *arena,
                           struct process_state *parent)
{
    if (parent)
        g_mutex_lock(&parent->modules_lock);
    process->space = address_space_new(parent ? parent->space : NULL);
    process->actions =
        actions_new(recording_filters(process->recording), arena, parent ? parent->actions : NULL);
    if (parent)
        g_mutex_unlock(&parent->modules_lock);
}

struct process_state *process_state_new(struct recording *recording, struct arena *arena,
                                        uint32_t provider_id, struct process_state *parent)
{
    struct process_state *process = g_new0(struct process_state, 1);

    process->recording = recording;
    process->info = process_info_new(provider_id);
    process->granted_ns = clock_ns(CLOCK_MONOTONIC);
    process->main_stack_top = parent ? parent->main_stack_top : 0;
    sequencer_init(&process->sequencer);
    process->readers = g_ptr_array_new();
    process->threads = process_threads_new(process->info, recording_ids(recording));
    create_modules(process, arena, parent);
    create_families(process, parent);
    return process;
}

void process_state_free(struct process_state *process)
{
    destroy_families(process);
    actions_free(process->actions);
    address_space_free(process->space);
    process_threads_free(process->threads);
    g_ptr_array_unref(process->readers);
    sequencer_clear(&process->sequencer);
    process_info_unref(process->info);
    g_free(process);
}

void process_state_stop(struct process_state *process, uint64_t time)
{
    const struct event_family *const *families = recording_families(process->recording);

    for (enum family_id id = 0; id < FAMILY_COUNT; id++)
        if (families[id]->process_stop)
            families[id]->process_stop(process, time);
}

void process_state_end(struct process_state *process, const struct process_end *end)
{
    const struct event_family *const *families = recording_families(process->recording);

    process_state_stop(process, end->time);
    for (enum family_id id = 0; id < FAMILY_COUNT; id++)
        if (families[id]->process_end)
            families[id]->process_end(process, end);
    process->info->mappings = address_space_mappings(process->space);
    /* One without a name was granted for a fork that never came. */
    if (process->info->name[0])
        recording_end_process(process->recording, process->info);
}

void process_state_reset(struct process_state *process)
{
    process_state_stop(process, 0);
    destroy_families(process);
    create_families(process, NULL);
    process->info->overflowed = false;
    process_history_reset(process->info->history);
    process_threads_reset(process->threads);
}

void process_end_track(struct process_state *process, struct track *track)
{
    process_threads_name_track(process->threads, track);
    recording_end_track(process->recording, track);
    process->ended_tracks++;
    track_unref(track);
}
