#include "manager/sched/perf_events.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "manager/sched/online_cpus.h"
#include "protocol/kernel.h"
#include "support/descriptors.h"

enum { MAX_RING_BYTES = 256 << 10, MODEST_RING_BYTES = 32 << 10 };
enum { MAX_WAKE_BYTES = 32 << 10, WAIT_MS = 1000 };

struct ring {
    int cpu;
    int fd; /* an event of our own, which holds the ring whichever threads come and go */
    struct perf_event_mmap_page *header;
    size_t mapped_bytes;
};

struct perf_events {
    GArray *rings;
    GArray *attached; /* of struct pollfd */
    rlim_t max_attached;
};

/* Returns a descriptor or a negative errno. */
static int open_event(pid_t tid, int cpu, int ring_fd, size_t wake_bytes)
{
    const bool is_source = ring_fd >= 0;
    struct perf_event_attr attributes = {
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof attributes,
        .config = PERF_COUNT_SW_DUMMY,
        .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
        .sample_id_all = true,
        .exclude_kernel = true,
        .exclude_hv = true,
        .use_clockid = true,
        .clockid = CLOCK_MONOTONIC,
        .watermark = true,
        .wakeup_watermark = (uint32_t)wake_bytes,
        .context_switch = is_source,
        .task = is_source,
        .inherit = is_source,
    };

    const int fd = (int)KERNEL(perf_event_open, &attributes, tid, cpu, ring_fd,
                               PERF_FLAG_FD_CLOEXEC |
                                   (is_source ? PERF_FLAG_FD_OUTPUT | PERF_FLAG_FD_NO_GROUP : 0));

    if (fd < 0 || descriptor_may_be_kept(fd))
        return fd;
    close(fd);
    return -EMFILE;
}

/* Returns 0 or an errno. */
static int add_ring(GArray *rings, int cpu, size_t bytes)
{
    const size_t mapped_bytes = (size_t)getpagesize() + bytes;
    const int fd = open_event(0, cpu, -1, MIN(bytes / 4, MAX_WAKE_BYTES));

    if (fd < 0)
        return fd == -ENODEV ? 0 : -fd; /* the CPU has gone offline */
    void *header = mmap(NULL, mapped_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (header == MAP_FAILED) {
        close(fd);
        return ENOMEM;
    }
    g_array_append_vals(rings, &(struct ring){cpu, fd, header, mapped_bytes}, 1);
    return 0;
}

static void close_ring(void *pointer)
{
    struct ring *ring = pointer;

    munmap(ring->header, ring->mapped_bytes);
    close(ring->fd);
}

/* The kernel charges rings first to 516 KiB for each CPU, which all of a user's processes share,
 * and then to the process's own RLIMIT_MEMLOCK. Where that limit is too low to hold large rings,
 * the user's other sessions depend on the shared part, so this one takes little of it. */
static size_t preferred_ring_bytes(guint cpus)
{
    const size_t page = (size_t)getpagesize();
    struct rlimit limit = {0};
    size_t bytes = MAX_RING_BYTES;

    getrlimit(RLIMIT_MEMLOCK, &limit);
    while (geteuid() != 0 && bytes > MAX(MODEST_RING_BYTES, page) &&
           (page + bytes) * cpus > limit.rlim_cur)
        bytes /= 2;
    return bytes;
}

/* Returns 0 or an errno. All rings shrink together, so that the first leave room for the last. */
static int add_rings(GArray *rings)
{
    g_autoptr(GArray) cpus = online_cpus();
    int error = ENOMEM;

    for (size_t bytes = preferred_ring_bytes(cpus->len);
         error == ENOMEM && bytes >= (size_t)getpagesize(); bytes /= 2) {
        g_array_set_size(rings, 0);
        error = 0;
        for (guint i = 0; i < cpus->len && !error; i++)
            error = add_ring(rings, g_array_index(cpus, int, i), bytes);
    }
    return error;
}

struct perf_events *perf_events_open(void)
{
    struct perf_events *rings = g_new(struct perf_events, 1);

    *rings = (struct perf_events){g_array_new(false, false, sizeof(struct ring)),
                                  g_array_new(false, false, sizeof(struct pollfd)),
                                  descriptor_limit() / 2};
    g_array_set_clear_func(rings->rings, close_ring);
    const int error = add_rings(rings->rings);
    if (!error)
        return rings;
    perf_events_close(rings);
    errno = error;
    return NULL;
}

static struct ring *ring_at(const struct perf_events *rings, guint index)
{
    return &g_array_index(rings->rings, struct ring, index);
}

void perf_events_close(struct perf_events *rings)
{
    perf_events_detach(rings, true);
    g_array_unref(rings->rings);
    g_array_unref(rings->attached);
    g_free(rings);
}

bool perf_events_cover_all_cpus(const struct perf_events *rings)
{
    g_autoptr(GArray) cpus = online_cpus();
    guint covered = 0;

    for (guint i = 0; i < rings->rings->len && covered < cpus->len; i++)
        covered += ring_at(rings, i)->cpu == g_array_index(cpus, int, covered);
    return covered == cpus->len;
}

int perf_events_attach(struct perf_events *rings, pid_t tid)
{
    if (rings->attached->len + rings->rings->len > rings->max_attached)
        return EMFILE;
    for (guint i = 0; i < rings->rings->len; i++) {
        const struct pollfd event = {
            open_event(tid, ring_at(rings, i)->cpu, ring_at(rings, i)->fd, 0)};
        if (event.fd < 0)
            return -event.fd;
        g_array_append_val(rings->attached, event);
    }
    return 0;
}

void perf_events_detach(struct perf_events *rings, bool all)
{
    struct pollfd *events = (struct pollfd *)(void *)rings->attached->data;

    if (!all && poll(events, rings->attached->len, 0) <= 0)
        return;
    for (guint i = rings->attached->len; i-- > 0;) {
        if (all || events[i].revents & POLLHUP) {
            close(events[i].fd);
            g_array_remove_index_fast(rings->attached, i);
        }
    }
}

void perf_events_wait(struct perf_events *rings, int fd)
{
    const guint count = rings->rings->len;
    g_autofree struct pollfd *fds = g_new(struct pollfd, count + 1);

    for (guint i = 0; i <= count; i++)
        fds[i] = (struct pollfd){i < count ? ring_at(rings, i)->fd : fd, POLLIN};
    poll(fds, count + 1, WAIT_MS);
}

/* The records that we ask for, as far as we read them. */
struct perf_record {
    struct perf_event_header header;
    union {
        struct {
            uint32_t pid, tid;
            uint64_t time;
        } context_switch;
        struct {
            uint32_t pid, parent_pid, tid, parent_tid;
            uint64_t time;
        } task;
        struct {
            uint64_t id, count;
        } lost;
    };
};

/* A word at a time, since a record may wrap around the end. */
static struct perf_record record_at(const struct perf_event_mmap_page *header, uint64_t position)
{
    const char *data = (const char *)header + header->data_offset;
    struct perf_record record = {.header.size = sizeof record};

    for (size_t i = 0; i < MIN(record.header.size, sizeof record); i += sizeof(uint64_t))
        memcpy((char *)&record + i, data + ((position + i) & (header->data_size - 1)),
               sizeof(uint64_t));
    return record;
}

static enum switch_kind kind_of_switch(const struct perf_event_header *header)
{
    if (!(header->misc & PERF_RECORD_MISC_SWITCH_OUT))
        return SWITCH_IN;
    return header->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? SWITCH_PREEMPTED : SWITCH_BLOCKED;
}

static void deliver(const struct perf_record *record, int cpu, const struct perf_reader *reader)
{
    if (record->header.type == PERF_RECORD_FORK)
        reader->on_new_thread(reader->context, (pid_t)record->task.tid);
    else if (record->header.type == PERF_RECORD_EXIT)
        reader->on_switch(reader->context,
                          thread_switch(record->task.time,
                                        (struct fxt_thread){record->task.pid, record->task.tid},
                                        cpu, SWITCH_EXITED));
    else if (record->header.type == PERF_RECORD_SWITCH && (pid_t)record->context_switch.tid > 0)
        reader->on_switch(reader->context,
                          thread_switch(record->context_switch.time,
                                        (struct fxt_thread){record->context_switch.pid,
                                                            record->context_switch.tid},
                                        cpu, kind_of_switch(&record->header)));
}

uint64_t perf_events_read(struct perf_events *rings, const struct perf_reader *reader)
{
    uint64_t lost = 0;

    for (guint i = 0; i < rings->rings->len; i++) {
        const struct ring *ring = ring_at(rings, i);
        /* Pairs with the kernel's barrier in perf_output_put_handle. */
        const uint64_t head = __atomic_load_n(&ring->header->data_head, __ATOMIC_ACQUIRE);
        for (uint64_t position = ring->header->data_tail; position < head;) {
            const struct perf_record record = record_at(ring->header, position);
            if (record.header.type == PERF_RECORD_LOST)
                lost += record.lost.count;
            deliver(&record, ring->cpu, reader);
            position += record.header.size;
        }
        /* Pairs with the kernel's read of the tail in __perf_output_begin. */
        __atomic_store_n(&ring->header->data_tail, head, __ATOMIC_RELEASE);
    }
    return lost;
}
