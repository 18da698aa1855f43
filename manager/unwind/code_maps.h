/* What code each sampled process has mapped, as the kernel reports it. So it also serves a process
 * that does not run our library. It serves one thread at a time. */
#ifndef MANAGER_UNWIND_CODE_MAPS_H
#define MANAGER_UNWIND_CODE_MAPS_H

#include "manager/unwind/code_files.h"
#include "manager/unwind/jit_names.h"
#include "symbolizer/ranges.h"

struct code_region {
    struct range range;
    uint64_t offset;        /* in the file */
    struct code_file *file; /* NULL for generated code */
};

struct code_maps;

struct code_maps *code_maps_new(struct code_files *files);
void code_maps_free(struct code_maps *maps);

/* Call these in the order in which they happened. */
void code_maps_add(struct code_maps *maps, pid_t pid, const struct code_region *region);
void code_maps_fork(struct code_maps *maps, pid_t parent, pid_t child);
void code_maps_exec(struct code_maps *maps, pid_t pid);
void code_maps_exit(struct code_maps *maps, pid_t pid);

/* Reads the process's code from /proc, if it is not known yet. */
void code_maps_learn(struct code_maps *maps, pid_t pid);

/* For when some changes have been missed. */
void code_maps_forget_all(struct code_maps *maps);

/* Returns NULL if there is no code there. The result is valid until the next call. */
const struct code_region *code_maps_find(struct code_maps *maps, pid_t pid, uint64_t address);

/* The last code that starts below the address, or NULL. Likewise valid until the next call. */
const struct code_region *code_maps_find_below(struct code_maps *maps, pid_t pid, uint64_t address);

/* The names of the process's generated code. */
struct jit_names *code_maps_jit_names(struct code_maps *maps, pid_t pid);

#endif
