/* How the loader has mapped a module's code. Each architecture defines:
 *
 *     int code_protection_for(const uint32_t *properties)
 *         The argument for mprotect. `properties` is the module's PT_GNU_PROPERTY, or NULL. */
#ifndef LIBPROFILE_ARCH_CODE_MAPPING_H
#define LIBPROFILE_ARCH_CODE_MAPPING_H

#include <elf.h>
#include <stdint.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#if defined(__x86_64__)
static inline int code_protection_for(const uint32_t *properties)
{
    (void)properties;
    return PROT_READ | PROT_EXEC;
}
#else
/* The properties follow the note's header and name, by type. */
static inline int code_protection_for(const uint32_t *properties)
{
    enum { NOTE_SIZE = 1, FIRST_PROPERTY = 4, SIZE = 1, VALUE = 2 };
    const uint32_t *next = properties ? properties + FIRST_PROPERTY : NULL;
    const uint32_t *end = properties ? next + properties[NOTE_SIZE] / sizeof *next : NULL;

    for (; next < end; next += VALUE + (next[SIZE] + 7) / 8 * 2)
        if (*next == GNU_PROPERTY_AARCH64_FEATURE_1_AND &&
            next[VALUE] & GNU_PROPERTY_AARCH64_FEATURE_1_BTI && getauxval(AT_HWCAP2) & HWCAP2_BTI)
            return PROT_READ | PROT_EXEC | PROT_BTI;
    return PROT_READ | PROT_EXEC;
}
#endif

#endif
