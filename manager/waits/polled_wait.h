/* A wait that no hook has recorded, but that polling /proc has found. */
#ifndef MANAGER_WAITS_POLLED_WAIT_H
#define MANAGER_WAITS_POLLED_WAIT_H

#include "manager/waits/wait_profile.h"
#include "protocol/categories.h"

struct polled_wait {
    struct wait_site site; /* its function is libc's if that is one that we hook, or else `call` */
    const char *call;      /* the system call */
    uint64_t address;      /* of a futex, or 0 */
    enum awaited awaits;
    uint64_t owner_address; /* where the lock keeps the id of its owner, or 0 */
    pid_t owner;            /* what was last read there */
};

#define POLLED_CATEGORIES (category_bit(CATEGORY_LOCK) | category_bit(CATEGORY_IO))

static inline enum category polled_wait_category(const struct polled_wait *wait)
{
    return awaits_io(wait->awaits) ? CATEGORY_IO : CATEGORY_LOCK;
}

/* A change that a poll finds is taken to have come halfway since the poll before. */
static inline uint64_t halfway_between_polls(uint64_t before, uint64_t now)
{
    return now - (now - MIN(before, now)) / 2;
}

/* These are safe on any thread that has the track attached. */

void polled_wait_count(struct recording *recording, const struct polled_wait *wait, uint64_t ns);

/* For a wait that never ended. `stuck` has the ids and the time; see wait_profile_add_stuck. */
void polled_wait_count_stuck(struct recording *recording, const struct polled_wait *wait,
                             struct process_info *process, uint32_t interval,
                             struct profile_stuck stuck);

void polled_wait_show(struct recording *recording, const struct polled_wait *wait,
                      struct track *track, uint64_t start, uint64_t end, bool is_stuck);

#endif
