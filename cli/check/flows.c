#include "cli/check/flows.h"

#include <inttypes.h>

enum { MEMORY = 16 << 20 };

struct flow_point {
    uint64_t id, time, offset, slice;
    uint64_t type; /* enum fxt_event_type */
};

struct flow_check {
    struct findings *findings;
    struct disk_sort *points;
    GHashTable *dropped_slices;
    /* These are the beginning of the flow that is under way, and the last event of it that a repair
     * keeps. The offset of each is NO_OFFSET if there is none. */
    struct flow_point begun, kept;
};

static int by_id(const void *left, const void *right)
{
    const struct flow_point *a = left, *b = right;
    if (a->id != b->id)
        return COMPARE(a->id, b->id);
    return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->offset, b->offset);
}

struct flow_check *flow_check_new(struct findings *findings)
{
    struct flow_check *check = g_new(struct flow_check, 1);
    *check = (struct flow_check){findings,
                                 disk_sort_new(sizeof(struct flow_point), by_id, MEMORY),
                                 g_hash_table_new(NULL, NULL),
                                 {.offset = NO_OFFSET},
                                 {.offset = NO_OFFSET}};
    return check;
}

void flow_check_free(struct flow_check *check)
{
    disk_sort_free(check->points);
    g_hash_table_unref(check->dropped_slices);
    g_free(check);
}

void flow_check_add(struct flow_check *check, const struct event_stub *event, uint64_t slice)
{
    disk_sort_add(check->points,
                  &(struct flow_point){event->id, event->time, event->offset, slice, event->type});
}

void flow_check_drop_slice(struct flow_check *check, uint64_t slice)
{
    if (findings_collect_repairs(check->findings))
        g_hash_table_add(check->dropped_slices, GSIZE_TO_POINTER(slice));
}

/* Ends the flow at its last step, which keeps the arrows so far. */
static void end_early(struct flow_check *check)
{
    if (check->kept.offset != NO_OFFSET)
        findings_repair(check->findings,
                        check->kept.type == FXT_EVENT_FLOW_STEP ? REPAIR_END_FLOW : REPAIR_DROP,
                        check->kept.offset, 0);
    check->kept.offset = NO_OFFSET;
}

/* If a flow begins twice, it is not known which beginning the rest belongs to, so all of that goes.
 */
static void repair_point(struct flow_check *check, const struct flow_point *point)
{
    bool is_in_turn = point->type == FXT_EVENT_FLOW_BEGIN ? check->begun.offset == NO_OFFSET
                                                          : check->kept.offset != NO_OFFSET;
    if (!is_in_turn || point->slice == NO_OFFSET ||
        g_hash_table_contains(check->dropped_slices, GSIZE_TO_POINTER(point->slice))) {
        end_early(check);
        findings_repair(check->findings, REPAIR_DROP, point->offset, 0);
    } else if (point->type == FXT_EVENT_FLOW_END) {
        check->kept.offset = NO_OFFSET;
    } else {
        check->kept = *point;
    }
}

static void check_point(struct flow_check *check, const struct flow_point *point)
{
    bool is_under_way = check->begun.offset != NO_OFFSET;
    if (point->type != FXT_EVENT_FLOW_BEGIN && !is_under_way)
        findings_add(check->findings, FINDING_FLOW, point->offset,
                     "flow %" PRIu64 " %s without having begun", point->id,
                     point->type == FXT_EVENT_FLOW_END ? "ends" : "takes a step");
    else if (point->type == FXT_EVENT_FLOW_BEGIN && is_under_way)
        findings_add(check->findings, FINDING_FLOW, point->offset,
                     "flow %" PRIu64 " begins again before it has ended", point->id);
    else if (point->type == FXT_EVENT_FLOW_BEGIN)
        check->begun = *point;
    else if (point->type == FXT_EVENT_FLOW_END)
        check->begun.offset = NO_OFFSET;
}

static void leave_id(struct flow_check *check)
{
    if (check->begun.offset != NO_OFFSET)
        findings_add(check->findings, FINDING_FLOW, check->begun.offset,
                     "flow %" PRIu64 " begins but never ends", check->begun.id);
    check->begun.offset = NO_OFFSET;
    end_early(check);
}

bool flow_check_finish(struct flow_check *check, GError **error)
{
    GError *failure = NULL;
    for (const struct flow_point *point; (point = disk_sort_next(check->points, &failure));) {
        if (point->id != check->begun.id)
            leave_id(check);
        repair_point(check, point);
        check_point(check, point);
    }
    leave_id(check);
    if (failure)
        g_propagate_error(error, failure);
    return !failure;
}
