/* The names of one process's generated code, from the file /tmp/perf-PID.map that a runtime writes
 * for perf. Each line has a start and a size in hex, and a name. It serves one thread at a time. */
#ifndef MANAGER_UNWIND_JIT_NAMES_H
#define MANAGER_UNWIND_JIT_NAMES_H

#include <stdint.h>
#include <sys/types.h>

struct jit_names;

struct jit_names *jit_names_new(pid_t pid);
void jit_names_free(struct jit_names *names);

/* Reads what has been added to the file. */
void jit_names_update(struct jit_names *names);

/* The same, for the lines that start within its first `bytes`. */
void jit_names_update_to(struct jit_names *names, uint64_t bytes);

/* Returns NULL if no line has the address. The name is valid until the next update. */
const char *jit_names_find(const struct jit_names *names, uint64_t address);

#endif
