#include "manager/processes/provider.h"

#include "manager/events/fibers.h"
#include "manager/processes/image.h"
#include "manager/util/locked.h"
#include "manager/waits/wakeups.h"

struct provider *provider_new(struct recording *recording, uint32_t id,
                              const struct provider *parent)
{
    struct provider *provider = g_new0(struct provider, 1);

    provider->recording = recording;
    provider->process = process_new(id);
    provider->space = address_space_new(parent ? parent->space : NULL);
    sequencer_init(&provider->sequencer);
    provider->wakeups = wakeups_new();
    provider->readers = g_ptr_array_new();
    provider->fibers.parked = g_hash_table_new(NULL, NULL);
    provider->thread_names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    provider->granted_ns = clock_ns(CLOCK_MONOTONIC);
    if (parent) {
        provider->config = parent->config;
        provider->subbuffer_slots = parent->subbuffer_slots;
        provider->spec = parent->spec;
    }
    return provider;
}

void provider_free(struct provider *provider)
{
    g_clear_pointer(&provider->awaited, image_free);
    g_hash_table_unref(provider->thread_names);
    g_hash_table_unref(provider->fibers.parked);
    g_ptr_array_unref(provider->readers);
    heap_profile_drop(provider);
    sequencer_clear(&provider->sequencer);
    wakeups_free(provider->wakeups);
    actions_free(provider->actions);
    address_space_free(provider->space);
    process_unref(provider->process);
    g_free(provider);
}

void provider_forget(struct provider *provider)
{
    fibers_end_all(provider, 0);
    wakeups_free(provider->wakeups);
    provider->wakeups = wakeups_new();
    heap_profile_drop(provider);
    heap_profile_start(provider, NULL);
    provider->process->overflowed = false;
}

void provider_name_thread(struct provider *provider, uint32_t tid,
                          const char name[THREAD_NAME_BYTES])
{
    LOCKED(&provider->names_lock);
    g_hash_table_insert(provider->thread_names, GUINT_TO_POINTER(tid),
                        g_memdup2(name, THREAD_NAME_BYTES));
}

static void apply_latest_name(struct provider *provider, struct track *track)
{
    LOCKED(&provider->names_lock);
    void *tid = GSIZE_TO_POINTER(track->tid);
    const char *name = g_hash_table_lookup(provider->thread_names, tid);

    if (name && !track->has_last_name)
        track_set_name(track, name);
    if (track->has_last_name)
        g_hash_table_remove(provider->thread_names, tid);
}

void provider_end_track(struct provider *provider, struct track *track)
{
    apply_latest_name(provider, track);
    track->frames = track->top = track->last_frame = g_renew(struct frame, track->frames, 1);
    recording_end_track(provider->recording, track);
    track_unref(track);
}
