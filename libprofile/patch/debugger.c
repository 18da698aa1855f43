#include "libprofile/patch/debugger.h"

#include <stddef.h>

#include "libprofile/sys/compiler.h"

enum action { NO_ACTION, REGISTER, UNREGISTER };

/* A debugger looks for these two in each module. They are exported, so that stripping keeps them,
 * but in a version that nothing binds to, so that a program's own compiler keeps its own. */
EXPORT struct {
    uint32_t version, action;
    struct debugger_entry *relevant, *first;
} versioned_debug_descriptor = {.version = 1};

EXPORT void versioned_debug_register_code(void);

__asm__(".symver versioned_debug_descriptor, __jit_debug_descriptor@FXTPROF_DEBUGGER\n"
        ".symver versioned_debug_register_code, __jit_debug_register_code@FXTPROF_DEBUGGER");

NOINLINE void versioned_debug_register_code(void)
{
    __asm__ volatile("" : : : "memory");
}

static void announce(struct debugger_entry *entry, enum action action)
{
    versioned_debug_descriptor.relevant = entry;
    versioned_debug_descriptor.action = action;
    versioned_debug_register_code();
}

void debugger_add(struct debugger_entry *entry, const void *elf_image, uint64_t size)
{
    *entry = (struct debugger_entry){versioned_debug_descriptor.first, NULL, elf_image, size};
    if (entry->next)
        entry->next->previous = entry;
    versioned_debug_descriptor.first = entry;
    announce(entry, REGISTER);
}

void debugger_remove(struct debugger_entry *entry)
{
    if (entry->next)
        entry->next->previous = entry->previous;
    *(entry->previous ? &entry->previous->next : &versioned_debug_descriptor.first) = entry->next;
    announce(entry, UNREGISTER);
}
