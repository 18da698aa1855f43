#include "manager/calls/trace_ids.h"

#include "manager/util/locked.h"

enum {
    OS_IDS = 1 << 22, /* the kernel's limit */
    REUSE_STEP = 10000000,
    MAX_STEPS = 49,
    FIRST_SERIAL_ID = (MAX_STEPS + 1) * REUSE_STEP,
};

struct id_uses {
    uint8_t is_taken : 1, steps : 7;
};

struct trace_ids {
    GMutex lock;
    uint64_t serial_ids;
    struct id_uses uses[OS_IDS]; /* only the pages that are touched take memory */
};

struct trace_ids *trace_ids_new(void)
{
    return g_new0(struct trace_ids, 1);
}

void trace_ids_free(struct trace_ids *ids)
{
    g_free(ids);
}

bool trace_ids_is_taken(struct trace_ids *ids, uint32_t os_id)
{
    LOCKED(&ids->lock);

    return ids->uses[os_id % OS_IDS].is_taken;
}

uint32_t trace_ids_take(struct trace_ids *ids, uint32_t os_id)
{
    LOCKED(&ids->lock);
    struct id_uses *uses = &ids->uses[os_id % OS_IDS];

    if (os_id > 0 && os_id < OS_IDS && !uses->is_taken) {
        uses->is_taken = true;
        return os_id;
    }
    if (uses->steps == MAX_STEPS)
        return FIRST_SERIAL_ID +
               (uint32_t)(ids->serial_ids++ % (FIRST_FIBER_TID - FIRST_SERIAL_ID));
    uses->steps++;
    return os_id % OS_IDS + (uint32_t)uses->steps * REUSE_STEP;
}
