/* The ids that the trace gives to processes and threads. The kernel reuses its ids, and Perfetto
 * and the profile would take two holders of one id for the same thread. So only one holder keeps
 * it. The others get it plus a multiple of ten million, which leaves its digits readable, or a
 * serial number once those have run out. Safe on any thread. */
#ifndef MANAGER_CALLS_TRACE_IDS_H
#define MANAGER_CALLS_TRACE_IDS_H

#include <stdbool.h>
#include <stdint.h>

/* The ids from here on are left for fibers. */
enum { FIRST_FIBER_TID = 1 << 30 };

struct trace_ids;

struct trace_ids *trace_ids_new(void);
void trace_ids_free(struct trace_ids *ids);

/* Returns the id for a new holder of `os_id`. Processes and threads share one set of ids, as they
 * do in the kernel. A thread in another pid namespace comes with bits set above the kernel's limit,
 * and never keeps its id. Nor does a process whose id is unknown, which comes as 0. */
uint32_t trace_ids_take(struct trace_ids *ids, uint32_t os_id);

/* Whether the id has had a holder. */
bool trace_ids_is_taken(struct trace_ids *ids, uint32_t os_id);

#endif
