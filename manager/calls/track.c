#include "manager/calls/track.h"

#include <string.h>

struct process_info *process_info_new(uint32_t provider_id)
{
    struct process_info *process = g_atomic_rc_box_new0(struct process_info);

    process->provider_id = provider_id;
    process->history = g_atomic_rc_box_new0(struct process_history);
    process->history->first_provider = provider_id;
    process_history_reset(process->history);
    return process;
}

struct process_info *process_info_ref(struct process_info *process)
{
    return g_atomic_rc_box_acquire(process);
}

static void process_info_clear(void *pointer)
{
    struct process_info *process = pointer;

    g_clear_pointer(&process->mappings, g_array_unref);
    g_atomic_rc_box_release(process->history);
}

void process_info_unref(struct process_info *process)
{
    g_atomic_rc_box_release_full(process, process_info_clear);
}

void process_info_continue(struct process_info *process, const struct process_info *former)
{
    g_atomic_rc_box_release(process->history);
    process->history = g_atomic_rc_box_acquire(former->history);
    process->os_pid = former->os_pid;
    process->pid = former->pid;
}

void process_history_reset(struct process_history *history)
{
    history->all = history->main = (struct thread_figures){0};
    history->began = UINT64_MAX;
    history->ended = 0;
}

struct track *track_new(struct process_info *process, uint64_t tid)
{
    struct track *track = g_atomic_rc_box_new0(struct track);

    track->process = process_info_ref(process);
    track->tid = tid;
    track->frames = track->top = track->last_frame = g_new0(struct frame, 1);
    return track;
}

struct track *track_ref(struct track *track)
{
    return g_atomic_rc_box_acquire(track);
}

static void track_clear(void *pointer)
{
    struct track *track = pointer;

    process_info_unref(track->process);
    g_clear_pointer(&track->frame_stacks, g_array_unref);
    g_free(track->frames);
}

void track_unref(void *track)
{
    g_atomic_rc_box_release_full(track, track_clear);
}

void track_free_frames(struct track *track)
{
    track->frames = track->top = track->last_frame = g_renew(struct frame, track->frames, 1);
    g_clear_pointer(&track->frame_stacks, g_array_unref);
}

void track_set_name(struct track *track, const char name[THREAD_NAME_BYTES])
{
    memcpy(track->name, name, THREAD_NAME_BYTES - 1);
}

const char *track_name(const struct track *track)
{
    const char *function = track->start_function;

    return function && strncmp(track->name, track->process->name, THREAD_NAME_BYTES - 1) == 0
               ? function
               : track->name;
}
