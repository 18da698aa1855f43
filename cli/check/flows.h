/* Checks that each flow has a beginning and an end, in the order in which Perfetto takes them. */
#ifndef CLI_CHECK_FLOWS_H
#define CLI_CHECK_FLOWS_H

#include "analysis/slices/event_stub.h"
#include "cli/check/findings.h"

#define NO_OFFSET UINT64_MAX

struct flow_check;

struct flow_check *flow_check_new(struct findings *findings);
void flow_check_free(struct flow_check *check);

/* Takes each flow event, with the offset of its slice. That is NO_OFFSET if no repair can leave it
 * in one. */
void flow_check_add(struct flow_check *check, const struct event_stub *event, uint64_t slice);

/* Says that a repair drops this slice. Its flow events go too, or they would pass to another. */
void flow_check_drop_slice(struct flow_check *check, uint64_t slice);

/* Adds the findings. Returns false, with `error` set, if it could not finish. */
bool flow_check_finish(struct flow_check *check, GError **error);

#endif
