/* The hooks of dlopen, dlmopen and dlsym, and the rebinding of the modules that have been loaded.
 */
#ifndef INSTRUMENT_PROCESS_LOADER_CALLS_H
#define INSTRUMENT_PROCESS_LOADER_CALLS_H

/* Rebinds the imports of the modules that are new since the last call. Call it from their _init.
 * Those that libc loads for itself wait for the program's next dlopen or dlsym. */
void loader_calls_catch_up(void);

#endif
