/* Switches all the providers of a session on and off. For the main thread. */
#ifndef MANAGER_PROCESSES_PROVIDER_CONTROL_H
#define MANAGER_PROCESSES_PROVIDER_CONTROL_H

#include "manager/processes/provider_table.h"

/* Begins an interval. `more_categories`, which may be NULL, are added for that interval alone. */
void provider_control_start(struct provider_table *providers, const char *more_categories);

/* Ends the interval, and with it the calls that are open. */
void provider_control_stop(struct provider_table *providers);

/* Forgets all that was recorded, but for what a live archive has written already. Only between
 * intervals. Modules and names stay: the processes will not tell them again. */
void provider_control_clear(struct provider_table *providers);

/* For a session that is over before its processes are: tells them to go on without it. */
void provider_control_close(struct provider_table *providers);

/* Gives a provider the configuration of the moment, for buffers that it has yet to get. */
void provider_control_set_config(const struct provider_table *providers, struct provider *provider);

/* Has its threads' states recorded, if its configuration ask for that and its pid is known. */
void provider_control_follow_scheduling(const struct provider *provider);

/* Whether a category, built in or the program's own, is being recorded for the provider. */
bool provider_control_allows(const struct provider_table *providers,
                             const struct provider *provider, const char *category);

/* The providers that have their grant, but have not sent FIFO_STARTED. */
unsigned provider_control_count_expected(const struct provider_table *providers);

/* Takes over the rules, in place of the recording's. For a session that is stopped. */
void provider_control_replace_rules(struct provider_table *providers, struct rules *rules);

#endif
