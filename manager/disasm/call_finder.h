/* Finds the line at which one instrumented function calls another, from a module's code. The
 * hooks do not say, so this answers only if no other line could have done it. Without debug
 * information, each instruction counts as a line.
 *
 * A finder uses the symbolizer, so the same one thread at a time may use both. */
#ifndef MANAGER_DISASM_CALL_FINDER_H
#define MANAGER_DISASM_CALL_FINDER_H

#include "symbolizer/symbolizer.h"

/* A function that is in a stack whenever it runs cannot lie between a caller and its callee. */
struct recorded_functions {
    GHashTable *names; /* of those whose calls were recorded, and never muted */
    bool hides_others; /* else any that has hooks would have been recorded too, had it run */
};

struct call_finder;

/* Returns NULL if the module's code cannot be read. `recorded` must outlive the finder. */
struct call_finder *call_finder_new(struct symbol_file *file,
                                    const struct recorded_functions *recorded);
void call_finder_free(struct call_finder *finder);

/* Returns a return address in the function at `caller`, on the only line of it that leads to the
 * function named `callee`. Returns 0 if there may be several, or if that is not known. */
uint64_t call_finder_only_call(struct call_finder *finder, uint64_t caller, const char *callee);

#endif
