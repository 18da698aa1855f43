#include "manager/heap/resident.h"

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
};

static guint watched;

/* 0 if the field is missing, as all are in a process that has died. */
static uint64_t field_bytes(const char *status, const char *name)
{
    const int64_t kibibytes = procfs_status_number(status, name);

    return (uint64_t)MAX(kibibytes, 0) << 10;
}

void resident_read(struct resident *resident)
{
    const struct process_state *process = resident->process;

    if (!(process->categories & category_bit(CATEGORY_HEAP)))
        return;
    g_autofree char *status = procfs_read((pid_t)process->info->os_pid, "status");
    const uint64_t now = timebase_now(recording_timebase(process->recording));
    const uint64_t size = field_bytes(status, "VmRSS"), peak = field_bytes(status, "VmHWM");
    const uint64_t shared = field_bytes(status, "RssShmem");

    if (size <= shared)
        return;
    /* A peak that came and went since the last reading is put halfway between the two. */
    if (peak > resident->high_water && peak > size) {
        const uint64_t last = MAX(resident->counter.open.last.time, process->granted_ns);
        series_add(&resident->counter, last + (now - MIN(last, now)) / 2, peak - shared);
    }
    resident->high_water = peak;
    series_add(&resident->counter, now, size - shared);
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
