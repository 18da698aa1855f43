/* Times the real function hooks on empty calls, so that reports can take their cost out of the
 * program's times. That cost moves with the processor's speed and its other hyperthread's work, so
 * it is sampled throughout the run, where the program makes its calls. */
#ifndef INSTRUMENT_CALLS_PROBE_COST_H
#define INSTRUMENT_CALLS_PROBE_COST_H

/* Has each thread take samples when it switches sub-buffers. */
void probe_cost_start(void);

#endif
