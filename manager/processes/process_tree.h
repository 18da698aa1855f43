/* The manager's side of fork, spawn and exec: which process a provider is, where it came from and
 * what it turns into. For the main thread.
 *
 * Every child has a provider before it exists. A forked child uses that provider. For a spawned
 * child it is only a placeholder, until the new image joins through the socket. So is the provider
 * of an image that has called exec. Such a provider is said to await an image. */
#ifndef MANAGER_PROCESSES_PROCESS_TREE_H
#define MANAGER_PROCESSES_PROCESS_TREE_H

#include "manager/processes/provider_table.h"

/* Makes the provider for a child that is about to be created. Returns NULL if there is no room. */
struct provider *process_tree_expect_child(struct provider_table *providers,
                                           const struct provider *parent,
                                           const struct fork_request *request,
                                           struct provider_grant *grant);

/* Handles the parent's report of the child's pid, or of a failure. */
void process_tree_confirm_child(struct provider_table *providers,
                                const struct forked_request *request);

/* Handles a process's own report of its pid. Returns false, and notes the loss, if the process
 * cannot be found. */
bool process_tree_identify(struct provider_table *providers, struct provider *provider,
                           const struct start_request *request);

/* `request` is NULL when the exec has failed. */
void process_tree_await_exec(struct provider_table *providers, struct provider *provider,
                             const struct image_request *request);

/* Call it before giving a provider the pid. It ends the placeholder or earlier image that had the
 * pid, and gives the provider its id in the trace: that one's after an exec, or else a new one. */
void process_tree_take_over_pid(struct provider_table *providers, struct provider *provider,
                                pid_t pid);

/* Handles the death of a provider's process. Returns `status`, or STATUS_UNKNOWN if that belongs to
 * an image that the provider was awaiting. */
int process_tree_record_death(struct provider_table *providers, struct provider *provider,
                              int status);

/* Stops waiting for the children and images that will not come. */
void process_tree_update(struct provider_table *providers);

bool process_tree_has_called_exec(pid_t pid);

/* Observes the first program of a session, started as `path`, if it cannot join. Returns a
 * reference to its image, or NULL if it can. */
struct process_info *process_tree_observe_root(struct provider_table *providers, pid_t pid,
                                               const char *path);

/* Says why that program never joined. `observed` is the result of the above, or NULL. */
void process_tree_report_absent_root(struct provider_table *providers, pid_t pid, const char *path,
                                     struct process_info *observed);

#endif
