#include "manager/heap/resident.h"

#include "manager/heap/resident_peak.h"
#include "manager/util/procfs.h"
#include "protocol/categories.h"

/* Readings grow rarer as a process ages, and as there are more processes to read. */
enum { SHORTEST_MS = 5, LONGEST_MS = 200, READINGS_PER_AGE = 100, PROCESSES_AT_FULL_RATE = 8 };

struct resident {
    struct process_state *process;
    void (*after_reading)(struct process_state *process);
    struct series counter;
    uint64_t high_water; /* the kernel's, at the last reading */
    guint timer;
    bool is_leaving;
};

static guint watched;

/* 0 if the field is missing, as all are in a process that has died. */
static uint64_t field_bytes(const char *status, const char *name)
{
    const int64_t kibibytes = procfs_status_number(status, name);

    return (uint64_t)MAX(kibibytes, 0) << 10;
}

/* A main thread that has ended no longer shows the memory of its process. */
static char *status_of_any_thread(pid_t pid)
{
    char *status = procfs_read(pid, "status");

    if (!status || procfs_status_letter(status, "State") != 'Z')
        return status;
    g_autoptr(GArray) tids = procfs_threads(pid);
    g_free(status);
    return tids->len > 1
               ? procfs_read_thread(pid, g_array_index(tids, pid_t, tids->len - 1), "status")
               : NULL;
}

static void read_status(struct resident *resident, bool is_last)
{
    const struct process_state *process = resident->process;

    if (!(process->categories & category_bit(CATEGORY_HEAP)))
        return;
    g_autofree char *status = status_of_any_thread((pid_t)process->info->os_pid);
    const uint64_t now = timebase_now(recording_timebase(process->recording));
    const struct resident_reading reading = {
        field_bytes(status, "VmRSS"), field_bytes(status, "VmHWM"), field_bytes(status, "RssFile"),
        field_bytes(status, "RssShmem"), is_last};

    if (reading.size <= reading.shared)
        return;
    resident_peak_add(process, &reading);
    /* A peak that came and went since the last reading is put halfway between the two. */
    if (reading.peak > resident->high_water && reading.peak > reading.size) {
        const uint64_t last = MAX(resident->counter.open.last.time, process->granted_ns);
        series_add(&resident->counter, last + (now - MIN(last, now)) / 2,
                   reading.peak - reading.shared);
    }
    resident->high_water = reading.peak;
    series_add(&resident->counter, now, reading.size - reading.shared);
}

void resident_read(struct resident *resident)
{
    if (!resident->is_leaving)
        read_status(resident, false);
}

void resident_read_last(struct resident *resident)
{
    if (!resident->is_leaving)
        read_status(resident, true);
}

void resident_set_leaving(struct resident *resident, bool is_leaving)
{
    if (is_leaving)
        resident_read_last(resident);
    resident->is_leaving = is_leaving;
}

static gboolean on_timer(void *context);

static void set_timer(struct resident *resident)
{
    const uint64_t age_ms = (clock_ns(CLOCK_MONOTONIC) - resident->process->granted_ns) / NS_PER_MS;
    /* The flight recorder's manager is to be idle from the start. */
    const guint delay_ms = recording_settings(resident->process->recording)->mode == MODE_CIRCULAR
                               ? LONGEST_MS
                               : (guint)CLAMP(age_ms / READINGS_PER_AGE, SHORTEST_MS, LONGEST_MS);

    resident->timer =
        g_timeout_add(delay_ms * (1 + watched / PROCESSES_AT_FULL_RATE), on_timer, resident);
}

static gboolean on_timer(void *context)
{
    struct resident *resident = context;

    resident_read(resident);
    resident->after_reading(resident->process);
    set_timer(resident);
    return G_SOURCE_REMOVE;
}

struct resident *resident_new(struct process_state *process, size_t counter_spans,
                              void (*after_reading)(struct process_state *process))
{
    struct resident *resident = g_new0(struct resident, 1);

    resident->process = process;
    resident->after_reading = after_reading;
    series_init(&resident->counter, counter_spans);
    set_timer(resident);
    watched++;
    return resident;
}

const struct series *resident_series(const struct resident *resident)
{
    return &resident->counter;
}

void resident_free(struct resident *resident)
{
    watched--;
    g_source_remove(resident->timer);
    series_clear(&resident->counter);
    g_free(resident);
}
