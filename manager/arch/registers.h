/* The registers of a thread, by DWARF's numbers. Each architecture defines:
 *
 *     REGISTER_COUNT, STACK_REGISTER, FRAME_REGISTER, ADDRESS_REGISTER
 *         The last holds the address of the next instruction.
 *     HAS_LINK_REGISTER, RETURN_REGISTER
 *         Where the unwind tables put a return address.
 *     SAMPLED_REGISTERS
 *         Which ones perf is asked for, as a mask of its own numbers.
 *     DWARF_NUMBERS
 *         An initializer with DWARF's number for each of those. */
#ifndef MANAGER_ARCH_REGISTERS_H
#define MANAGER_ARCH_REGISTERS_H

#include <stdbool.h>
#include <stdint.h>

#if defined(__x86_64__)
enum { REGISTER_COUNT = 17, STACK_REGISTER = 7, FRAME_REGISTER = 6, ADDRESS_REGISTER = 16 };
enum { HAS_LINK_REGISTER = false, RETURN_REGISTER = 16 };
#define SAMPLED_REGISTERS UINT64_C(0xff01ff)
#define DWARF_NUMBERS 0, 3, 2, 1, 4, 5, 6, 7, 16, 8, 9, 10, 11, 12, 13, 14, 15
#else
enum { REGISTER_COUNT = 33, STACK_REGISTER = 31, FRAME_REGISTER = 29, ADDRESS_REGISTER = 32 };
enum { HAS_LINK_REGISTER = true, RETURN_REGISTER = 30 };
#define SAMPLED_REGISTERS UINT64_C(0x1ffffffff)
#define DWARF_NUMBERS                                                                              \
    0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25,  \
        26, 27, 28, 29, 30, 31, 32
#endif

#endif
