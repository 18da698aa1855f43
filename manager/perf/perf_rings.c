#include "manager/perf/perf_rings.h"

#include <errno.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "manager/perf/online_cpus.h"
#include "manager/util/timebase.h"
#include "protocol/kernel.h"
#include "support/descriptors.h"

enum { WAKES_FOR_EACH_RING = 8, WAIT_MS = 1000, MAX_LOCKED_BYTES = 64 << 20 };

struct ring {
    int cpu;
    int fd; /* an event of our own, which holds the ring whichever threads come and go */
    struct perf_event_mmap_page *header;
    size_t mapped_bytes;
};

struct perf_rings {
    GArray *rings;
    GArray *attached; /* of struct pollfd */
    rlim_t max_attached;
    GArray *unread;   /* of struct record_place, during a read */
    uint64_t *copied; /* room for a record that wraps around the end of its ring */
};

struct record_place {
    struct perf_record_id id;
    uint64_t position;
    guint ring;
};

/* Returns a descriptor or a negative errno. */
static int open_event(struct perf_event_attr event, pid_t tid, int cpu, int ring_fd)
{
    event.type = PERF_TYPE_SOFTWARE;
    event.size = sizeof event;
    event.sample_type |= PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
    event.sample_id_all = event.exclude_hv = event.use_clockid = true;
    event.clockid = CLOCK_MONOTONIC;
    event.task = event.inherit = ring_fd >= 0;
    const int fd = (int)KERNEL(
        perf_event_open, &event, tid, cpu, ring_fd,
        PERF_FLAG_FD_CLOEXEC | (ring_fd >= 0 ? PERF_FLAG_FD_OUTPUT | PERF_FLAG_FD_NO_GROUP : 0));

    if (fd < 0 || descriptor_may_be_kept(fd))
        return fd;
    close(fd);
    return -EMFILE;
}

/* Returns 0 or an errno. */
static int add_ring(GArray *rings, int cpu, size_t bytes)
{
    const size_t mapped_bytes = (size_t)getpagesize() + bytes;
    const struct perf_event_attr holder = {.config = PERF_COUNT_SW_DUMMY,
                                           .exclude_kernel = true,
                                           .watermark = true,
                                           .wakeup_watermark =
                                               (uint32_t)(bytes / WAKES_FOR_EACH_RING)};
    const int fd = open_event(holder, 0, cpu, -1);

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
static size_t preferred_ring_bytes(struct ring_sizes sizes, guint cpus)
{
    const size_t page = (size_t)getpagesize();
    struct rlimit limit = {0};
    size_t bytes = sizes.most;

    getrlimit(RLIMIT_MEMLOCK, &limit);
    if (geteuid() == 0)
        limit.rlim_cur = MAX_LOCKED_BYTES;
    while (bytes > MAX(sizes.modest, page) &&
           (page + bytes) * cpus > MIN(limit.rlim_cur, MAX_LOCKED_BYTES))
        bytes /= 2;
    return bytes;
}

/* Returns 0 or an errno. All rings shrink together, so that the first leave room for the last. */
static int add_rings(GArray *rings, struct ring_sizes sizes)
{
    g_autoptr(GArray) cpus = online_cpus();
    int error = ENOMEM;

    for (size_t bytes = preferred_ring_bytes(sizes, cpus->len);
         error == ENOMEM && bytes >= (size_t)getpagesize(); bytes /= 2) {
        g_array_set_size(rings, 0);
        error = 0;
        for (guint i = 0; i < cpus->len && !error; i++)
            error = add_ring(rings, g_array_index(cpus, int, i), bytes);
    }
    return error;
}

struct perf_rings *perf_rings_open(struct ring_sizes sizes)
{
    struct perf_rings *rings = g_new(struct perf_rings, 1);

    *rings = (struct perf_rings){
        g_array_new(false, false, sizeof(struct ring)),
        g_array_new(false, false, sizeof(struct pollfd)), descriptor_limit() / 3,
        g_array_new(false, false, sizeof(struct record_place)), g_malloc(UINT16_MAX + 1)};
    g_array_set_clear_func(rings->rings, close_ring);
    const int error = add_rings(rings->rings, sizes);
    if (!error)
        return rings;
    perf_rings_close(rings);
    errno = error;
    return NULL;
}

static struct ring *ring_at(const struct perf_rings *rings, guint index)
{
    return &g_array_index(rings->rings, struct ring, index);
}

void perf_rings_close(struct perf_rings *rings)
{
    perf_rings_detach(rings, true);
    g_array_unref(rings->rings);
    g_array_unref(rings->attached);
    g_array_unref(rings->unread);
    g_free(rings->copied);
    g_free(rings);
}

size_t perf_rings_size(const struct perf_rings *rings)
{
    return rings->rings->len > 0 ? ring_at(rings, 0)->header->data_size : 0;
}

bool perf_rings_cover_all_cpus(const struct perf_rings *rings)
{
    g_autoptr(GArray) cpus = online_cpus();
    guint covered = 0;

    for (guint i = 0; i < rings->rings->len && covered < cpus->len; i++)
        covered += ring_at(rings, i)->cpu == g_array_index(cpus, int, covered);
    return covered == cpus->len;
}

int perf_rings_attach(struct perf_rings *rings, const struct perf_event_attr *event, pid_t tid)
{
    if (rings->attached->len + rings->rings->len > rings->max_attached)
        return EMFILE;
    for (guint i = 0; i < rings->rings->len; i++) {
        const struct pollfd opened = {
            open_event(*event, tid, ring_at(rings, i)->cpu, ring_at(rings, i)->fd)};
        if (opened.fd < 0)
            return -opened.fd;
        g_array_append_val(rings->attached, opened);
    }
    return 0;
}

void perf_rings_detach(struct perf_rings *rings, bool all)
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

void perf_rings_wait(struct perf_rings *rings, int fd)
{
    const guint count = rings->rings->len;
    g_autofree struct pollfd *fds = g_new(struct pollfd, count + 1);

    for (guint i = 0; i <= count; i++)
        fds[i] = (struct pollfd){i < count ? ring_at(rings, i)->fd : fd, POLLIN};
    poll(fds, count + 1, WAIT_MS);
}

static const void *ring_bytes_at(const struct ring *ring, uint64_t position)
{
    return (const char *)ring->header + ring->header->data_offset +
           (position & (ring->header->data_size - 1));
}

/* No word wraps around the end, since records are aligned. */
static struct perf_record_id id_at(const struct ring *ring, uint64_t position)
{
    const struct perf_event_header *header = ring_bytes_at(ring, position);
    struct perf_record_id id;

    position += header->type == PERF_RECORD_SAMPLE ? sizeof *header : header->size - sizeof id;
    memcpy(&id, ring_bytes_at(ring, position), sizeof(uint64_t));
    memcpy(&id.time, ring_bytes_at(ring, position + sizeof(uint64_t)), sizeof id.time);
    return id;
}

static const struct perf_event_header *record_at(const struct perf_rings *rings,
                                                 const struct ring *ring, uint64_t position)
{
    const struct perf_event_header *header = ring_bytes_at(ring, position);
    const size_t to_end = ring->header->data_size - (position & (ring->header->data_size - 1));

    if (header->size <= to_end)
        return header;
    memcpy(mempcpy(rings->copied, header, to_end), ring_bytes_at(ring, 0), header->size - to_end);
    return (const struct perf_event_header *)rings->copied;
}

/* Returns where the ring's records up to `now` end. A later one waits, since an earlier one may yet
 * come in a ring that has been looked at. */
static uint64_t list_records(struct perf_rings *rings, guint index, uint64_t now)
{
    const struct ring *ring = ring_at(rings, index);
    /* Pairs with the kernel's barrier in perf_output_put_handle. */
    const uint64_t head = __atomic_load_n(&ring->header->data_head, __ATOMIC_ACQUIRE);
    struct record_place place = {.position = ring->header->data_tail, .ring = index};

    while (place.position < head && (place.id = id_at(ring, place.position)).time <= now) {
        g_array_append_val(rings->unread, place);
        place.position +=
            ((const struct perf_event_header *)ring_bytes_at(ring, place.position))->size;
    }
    return place.position;
}

static int compare_places(const void *left, const void *right)
{
    const struct record_place *a = left, *b = right;

    return (a->id.time > b->id.time) - (a->id.time < b->id.time);
}

uint64_t perf_rings_read(struct perf_rings *rings,
                         void (*visit)(void *context, const struct perf_record *record),
                         void *context)
{
    const uint64_t now = clock_ns(CLOCK_MONOTONIC);
    g_autofree uint64_t *ends = g_new(uint64_t, rings->rings->len);
    const guint count = rings->rings->len;
    uint64_t lost = 0;

    for (guint i = 0; i < count; i++)
        ends[i] = list_records(rings, i, now);
    g_array_sort(rings->unread, compare_places);
    for (guint i = 0; i < rings->unread->len; i++) {
        const struct record_place *place = &g_array_index(rings->unread, struct record_place, i);
        const struct ring *ring = ring_at(rings, place->ring);
        const struct perf_record record = {record_at(rings, ring, place->position), place->id,
                                           ring->cpu};
        /* Such a record holds an id and then the count. */
        if (record.header->type == PERF_RECORD_LOST)
            lost += ((const uint64_t *)(record.header + 1))[1];
        else
            visit(context, &record);
    }
    g_array_set_size(rings->unread, 0);
    /* Pairs with the kernel's read of the tail in __perf_output_begin. */
    for (guint i = 0; i < count; i++)
        __atomic_store_n(&ring_at(rings, i)->header->data_tail, ends[i], __ATOMIC_RELEASE);
    return lost;
}
