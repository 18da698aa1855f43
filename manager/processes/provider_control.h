/* Switches all the providers of a session on and off. For the main thread. */
#ifndef MANAGER_SWITCHBOARD_H
#define MANAGER_SWITCHBOARD_H

#include "manager/processes/provider_table.h"

/* Begins a period. `more_categories`, which may be NULL, are added for that period alone. */
void switchboard_start(struct providers *providers, const char *more_categories);

/* Ends the period, and with it the calls that are open. */
void switchboard_stop(struct providers *providers);

/* Forgets all that was recorded, but for what a live archive has written already. Only between
 * periods. Modules and names stay: the processes will not tell them again. */
void switchboard_clear(struct providers *providers);

/* For a session that is over before its processes are: tells them to go on without it. */
void switchboard_close(struct providers *providers);

/* Gives a provider the orders of the moment, for lanes that it has yet to get. */
void switchboard_set_orders(const struct providers *providers, struct provider *provider);

/* Has its threads' states recorded, if its orders ask for that and its pid is known. */
void switchboard_follow_scheduling(const struct provider *provider);

/* Whether a category, built in or the program's own, is being recorded for the provider. */
bool switchboard_allows(const struct providers *providers, const struct provider *provider,
                        const char *category);

/* The providers that have their grant, but have not sent FIFO_STARTED. */
unsigned switchboard_count_expected(const struct providers *providers);

/* Takes over the rules, in place of the recording's. For a session that is stopped. */
void switchboard_replace_rules(struct providers *providers, struct rules *rules);

#endif
