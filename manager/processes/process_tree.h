/* Which process a provider is, where it came from and what it turns into: the manager's side of
 * fork, spawn and exec. For the main thread.
 *
 * Every child has a provider before it exists. A forked child takes that over. For a spawned one it
 * only holds the place, until the new image joins through the socket; and so does the provider of
 * an image that has called exec. Such a provider is said to await an image. */
#ifndef MANAGER_PROCESSES_PROCESS_TREE_H
#define MANAGER_PROCESSES_PROCESS_TREE_H

#include "manager/processes/provider_table.h"

/* NULL if there is no room. */
struct provider *process_tree_expect_child(struct provider_table *providers,
                                           const struct provider *parent,
                                           const struct fork_request *request,
                                           struct provider_grant *grant);

/* The parent's word on how it went. */
void process_tree_confirm_child(struct provider_table *providers,
                                const struct forked_request *request);

/* The process's own word on who it is. False, with a note of the loss, if it cannot be found. */
bool process_tree_identify(struct provider_table *providers, struct provider *provider,
                           const struct start_request *request);

/* `request` is NULL when the exec has failed. */
void process_tree_await_exec(struct provider_table *providers, struct provider *provider,
                             const struct image_request *request);

/* For a provider that is about to be given the pid: ends whatever held its place. */
void process_tree_take_over_pid(struct provider_table *providers, struct provider *provider,
                                pid_t pid);

/* For a process that has died. Returns the status that is its provider's own. */
int process_tree_record_death(struct provider_table *providers, struct provider *provider,
                              int status);

/* Stops waiting for the children and images that will not come. */
void process_tree_update(struct provider_table *providers);

/* Says why the first program of a session, started as `path`, never joined it. */
void process_tree_report_absent_root(struct provider_table *providers, pid_t pid, const char *path);

#endif
