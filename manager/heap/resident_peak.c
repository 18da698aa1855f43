#include "manager/heap/resident_peak.h"

struct resident_peak {
    struct process_info *process; /* NULL before any reading */
    uint64_t largest_size;        /* of the reading that gave the row its parts */
    struct profile_resident row;
    uint64_t dead_root_bytes;
};

static struct resident_peak *peak_of(const struct recording *recording)
{
    return recording_family(recording, FAMILY_RESIDENT_PEAK);
}

static void *resident_peak_new(struct recording *recording)
{
    (void)recording;
    return g_new0(struct resident_peak, 1);
}

static void resident_peak_free(void *state)
{
    struct resident_peak *peak = state;

    g_clear_pointer(&peak->process, process_info_unref);
    g_free(peak);
}

/* The kernel counts pages on each processor apart, so two of its figures for one process can differ
 * a little. */
static bool is_clearly_above(uint64_t bytes, uint64_t other)
{
    return bytes > other + other / 32;
}

/* A child of vfork shows its parent's peak, so the older process wins a tie. */
static bool is_larger(const struct resident_peak *peak, const struct process_info *process,
                      uint64_t bytes)
{
    return peak->process && process->provider_id < peak->process->provider_id
               ? !is_clearly_above(peak->row.peak_bytes, bytes)
               : bytes > peak->row.peak_bytes;
}

void resident_peak_add(const struct process_state *process, const struct resident_reading *reading)
{
    struct resident_peak *peak = peak_of(process->recording);

    if (process->info != peak->process) {
        if (!is_larger(peak, process->info, reading->peak))
            return;
        g_clear_pointer(&peak->process, process_info_unref);
        *peak = (struct resident_peak){process_info_ref(process->info),
                                       .dead_root_bytes = peak->dead_root_bytes};
    }
    peak->row.peak_bytes = MAX(peak->row.peak_bytes, reading->peak);
    peak->row.is_lower_bound = !reading->is_last;
    if (reading->size > peak->largest_size) {
        peak->largest_size = reading->size;
        peak->row.file_bytes = reading->file;
        peak->row.shared_bytes = reading->shared;
    }
}

void resident_peak_explain(const struct process_state *process, uint64_t heap_bytes,
                           uint64_t mapped_bytes)
{
    struct resident_peak *peak = peak_of(process->recording);

    if (process->info != peak->process)
        return;
    peak->row.has_heap = true;
    peak->row.heap_bytes = heap_bytes;
    peak->row.mapped_bytes = mapped_bytes;
}

void resident_peak_of_dead_root(struct recording *recording, uint64_t bytes)
{
    peak_of(recording)->dead_root_bytes = bytes;
}

static void resident_peak_export(struct recording *recording, struct profile *profile)
{
    const struct resident_peak *peak = peak_of(recording);
    const bool is_root = peak->process && peak->process->history->first_provider == 1;
    struct profile_resident row = peak->row;

    if (peak->process) {
        row.pid = peak->process->pid;
        row.name = profile_intern(profile, peak->process->name);
    }
    if (is_root && peak->dead_root_bytes > 0) {
        row.peak_bytes = MAX(row.peak_bytes, peak->dead_root_bytes);
        row.is_lower_bound = false;
    } else if (is_clearly_above(peak->dead_root_bytes, row.peak_bytes)) {
        /* It may be the root's or a child's. */
        row = (struct profile_resident){.peak_bytes = peak->dead_root_bytes};
    }
    if (row.peak_bytes > 0)
        g_array_append_val(profile->residents, row);
}

const struct event_family RESIDENT_PEAK_FAMILY = {
    .create = resident_peak_new,
    .destroy = resident_peak_free,
    .export = resident_peak_export,
};
