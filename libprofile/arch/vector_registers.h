/* Saves the registers that the runtime's own code never uses, but libc's may. Each architecture
 * defines:
 *
 *     struct vector_registers
 *     void vector_registers_save(struct vector_registers *saved)
 *     void vector_registers_restore(const struct vector_registers *saved) */
#ifndef LIBPROFILE_ARCH_VECTOR_REGISTERS_H
#define LIBPROFILE_ARCH_VECTOR_REGISTERS_H

#if defined(__x86_64__)
#include "libprofile/arch/x86_64/vector_registers.h"
#else
#include "libprofile/arch/aarch64/vector_registers.h"
#endif

#endif
