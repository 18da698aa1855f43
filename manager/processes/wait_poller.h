/* Polls the threads of traced processes, for the waits that no hook sees: those inside libc, those
 * made in assembly, and those that began before the recording. A thread that is in a hooked wait
 * costs no system call. Polling takes at most a fiftieth of a CPU, so with many threads each is
 * polled less often. For the main thread. */
#ifndef MANAGER_PROCESSES_WAIT_POLLER_H
#define MANAGER_PROCESSES_WAIT_POLLER_H

#include "manager/processes/provider.h"

struct wait_poller;

/* `providers` has them by pid, and must outlive the poller. */
struct wait_poller *wait_poller_new(struct recording *recording, GHashTable *providers);
void wait_poller_free(struct wait_poller *poller);

/* Polls the provider from now on, if its configuration records waits. */
void wait_poller_follow(struct wait_poller *poller, struct provider *provider);

/* Yama may let only a process's ancestors see where it is blocked, unless it names another. Returns
 * the pid that it should name, or 0 if there is no need or no way. */
pid_t wait_poller_ptracer(const struct wait_poller *poller, const struct provider *provider);

/* Polls each thread that has not been polled yet. Call it before a snapshot or a stop. */
void wait_poller_catch_up(struct wait_poller *poller);

/* A request shows that its thread has left any wait. `tid` is as the process knows it. */
void wait_poller_see_request(const struct provider *provider, uint32_t tid, enum request_kind kind);

/* Call it when the provider has ended, and its buffers have been read. */
void wait_poller_record_unbuffered_threads(const struct provider *provider);

/* Call it before the provider is freed. */
void wait_poller_forget(struct wait_poller *poller, struct provider *provider);

#endif
