/* Switches all the providers of a session on and off. For the main thread. */
#ifndef MANAGER_PROCESSES_PROVIDER_CONTROL_H
#define MANAGER_PROCESSES_PROVIDER_CONTROL_H

#include "manager/processes/provider_table.h"

/* Begins an interval. `more_categories`, which may be NULL, are added for that interval alone. */
void switchboard_start(struct providers *providers, const char *more_categories);

/* Ends the interval, and with it the calls that are open. */
void switchboard_stop(struct providers *providers);

/* Forgets all that was recorded, but for what a live archive has written already. Only between
 * intervals. Modules and names stay: the processes will not tell them again. */
void switchboard_clear(struct providers *providers);

/* For a session that is over before its processes are: tells them to go on without it. */
void switchboard_close(struct providers *providers);

/* Gives a provider the configuration of the moment, for buffers that it has yet to get. */
void switchboard_set_config(const struct providers *providers, struct provider *provider);

/* Has its threads' states recorded, if its configuration ask for that and its pid is known. */
void switchboard_follow_scheduling(const struct provider *provider);

/* Whether a category, built in or the program's own, is being recorded for the provider. */
bool switchboard_allows(const struct providers *providers, const struct provider *provider,
                        const char *category);

/* The providers that have their grant, but have not sent FIFO_STARTED. */
unsigned switchboard_count_expected(const struct providers *providers);

/* Takes over the rules, in place of the recording's. For a session that is stopped. */
void switchboard_replace_rules(struct providers *providers, struct rules *rules);

#endif
