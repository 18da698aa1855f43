#include "planner/planner.h"

struct plan *plan_new(const struct plan_request *request, GError **error)
{
    (void)request;
    return unreadable(error, "this build has no planner");
}

void plan_free(struct plan *plan)
{
    g_clear_pointer(&plan->bytes, g_bytes_unref);
    g_array_unref(plan->unpatched);
    g_free(plan);
}
