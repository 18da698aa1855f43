/* Tells gdb and lldb of the stubs, through their interface for generated code, so that a backtrace
 * can pass through one. Hold the code lock. */
#ifndef LIBPROFILE_PATCH_DEBUGGER_H
#define LIBPROFILE_PATCH_DEBUGGER_H

#include <stdint.h>

/* The debuggers fix this layout. */
struct debugger_entry {
    struct debugger_entry *next, *previous;
    const void *elf_image;
    uint64_t size;
};

void debugger_add(struct debugger_entry *entry, const void *elf_image, uint64_t size);
void debugger_remove(struct debugger_entry *entry);

#endif
