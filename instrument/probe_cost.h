#ifndef INSTRUMENT_PROBE_COST_H
#define INSTRUMENT_PROBE_COST_H

/* Times the real function hooks on empty calls and tells the manager, so that reports can take
 * their cost out of the program's times. It takes some tens of microseconds. */
void probe_cost_measure(void);

#endif
