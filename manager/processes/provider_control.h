/* Switches all the providers of a session on and off. For the main thread. */
#ifndef MANAGER_PROCESSES_PROVIDER_CONTROL_H
#define MANAGER_PROCESSES_PROVIDER_CONTROL_H

#include "manager/processes/provider_table.h"

/* Begins an interval. `more_categories`, which may be NULL, are added for that interval alone. */
void provider_control_start(struct provider_table *providers, const char *more_categories);

/* Ends the interval, and with it the calls that are open. */
void provider_control_stop(struct provider_table *providers);

/* Discards all that was recorded, unless a live archive has written it already. Call it only
 * between intervals. Modules and names stay, since the processes will not send them again. */
void provider_control_clear(struct provider_table *providers);

/* Tells the processes to go on untraced, when the session is over before they are. */
void provider_control_close(struct provider_table *providers);

/* Brings a provider's configuration up to date, without sending it to its threads. */
void provider_control_set_config(const struct provider_table *providers, struct provider *provider);

/* Starts recording the provider's context switches and samples, if it is configured to and its pid
 * is known. */
void provider_control_follow_threads(const struct provider_table *providers,
                                     struct provider *provider);

/* Whether a category, built in or the program's own, is being recorded for the provider. */
bool provider_control_allows(const struct provider_table *providers,
                             const struct provider *provider, const char *category);

/* The providers that have their grant, but have not sent FIFO_STARTED. */
unsigned provider_control_count_expected(const struct provider_table *providers);

/* Replaces the recording's rules with `rules`, and frees that. The session must be stopped. */
void provider_control_replace_rules(struct provider_table *providers, struct rules *rules);

#endif
