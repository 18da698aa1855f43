#include "libprofile/process/vm_child.h"

#include "libprofile/process/writer_memory.h"
#include "libprofile/process/writer_pool.h"
#include "libprofile/sys/memory.h"
#include "libprofile/sys/signals.h"

enum { MAX_GUESTS = 256, TID_ON_ITS_WAY = -1 };

/* A thread and its guests. It is wiped by a fork, whose child is neither. */
struct household {
    long host_tid;
    struct recorder *host_recorder;
    _Atomic uint32_t rooms_used;
    bool has_strangers; /* children without a room, whose leaving cannot be known */
    struct guest guests[MAX_GUESTS];
};

static _Thread_local struct household *household;

static struct recorder without_buffer;
static struct guest stranger = {.process.state = PROCESS_UNTRACED};

static void vacate(struct guest *guest)
{
    if (guest->recorder)
        recorder_memory_free(guest->recorder);
    guest->recorder = NULL;
    guest->process = (struct process){.state = PROCESS_UNTRACED};
}

static void drop_household(void)
{
    struct household *former = household;

    household = NULL;
    KERNEL(munmap, former, sizeof *former);
}

static bool has_household(void)
{
    if (UNLIKELY(household) && !household->host_tid)
        drop_household();
    return household;
}

static bool all_have_left(void)
{
    for (uint32_t i = 0; i < household->rooms_used; i++)
        if (atomic_load(&household->guests[i].tid) != 0)
            return false;
    return !household->has_strangers;
}

/* For the host. */
static void dissolve_if_empty(void)
{
    if (!all_have_left())
        return;
    const uint64_t mask = signals_block();
    if (has_household()) {
        for (uint32_t i = 0; i < household->rooms_used; i++)
            vacate(&household->guests[i]);
        this_recorder = household->host_recorder;
        drop_household();
    }
    signals_restore(mask);
}

static bool found_household(void)
{
    struct household *fresh = private_memory_wiped_on_fork(sizeof *fresh);

    if (!fresh)
        return false;
    fresh->host_tid = KERNEL(gettid);
    fresh->host_recorder = this_recorder;
    household = fresh;
    this_recorder = &without_buffer;
    return true;
}

static struct guest *take_room(void)
{
    for (uint32_t i = 0; i < MAX_GUESTS; i++) {
        int32_t vacant = 0;
        uint32_t used = i;
        if (atomic_compare_exchange_strong(&household->guests[i].tid, &vacant, TID_ON_ITS_WAY)) {
            while (used <= i && !atomic_compare_exchange_weak(&household->rooms_used, &used, i + 1))
                continue;
            vacate(&household->guests[i]);
            return &household->guests[i];
        }
    }
    household->has_strangers = true;
    return NULL;
}

struct guest *guest_invite(void)
{
    struct guest *guest = has_household() || found_household() ? take_room() : NULL;

    if (!guest)
        process_note("processes were not traced: there was no room for more that share memory", 1);
    return guest;
}

void guest_arrive(struct guest *guest)
{
    /* The kernel clears this word when the child exits, is killed or execs. */
    const long tid =
        guest->has_own_tid_address ? KERNEL(gettid) : KERNEL(set_tid_address, &guest->tid);

    atomic_store(&guest->tid, (int32_t)tid);
    if (!guest->birth.grant.id || !process_introduce(&guest->process, &guest->birth.grant))
        return;
    atomic_store(&guest->process.state, PROCESS_TRACED);
    guest->recorder = recorder_memory_new(&guest->birth.grant.first_buffer);
    if (guest->recorder)
        recorder_introduce_thread(guest->recorder, (uint32_t)tid);
    birth_complete();
}

void guest_dismiss(struct guest *guest)
{
    atomic_store(&guest->tid, 0);
    if (!this_guest())
        dissolve_if_empty();
}

struct guest *this_guest(void)
{
    if (LIKELY(!has_household()))
        return NULL;
    const long tid = KERNEL(gettid);
    if (tid == household->host_tid)
        return NULL;
    for (uint32_t i = 0; i < household->rooms_used; i++)
        if (atomic_load(&household->guests[i].tid) == tid)
            return &household->guests[i];
    return &stranger;
}

bool guests_find_recorder(struct recorder **recorder)
{
    const struct guest *guest = this_guest();

    if (!guest && household)
        dissolve_if_empty();
    if (!household)
        return false;
    *recorder = guest ? guest->recorder : household->host_recorder;
    if (*recorder && !(*recorder)->buffer)
        *recorder = NULL;
    return true;
}
