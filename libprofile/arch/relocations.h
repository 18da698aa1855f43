/* What the runtime needs to know to run before the loader has relocated it, and to relocate stubs.
 * Each architecture defines:
 *
 *     RELOCATION_RELATIVE, RELOCATION_INDIRECT, RELOCATION_THREAD_LOCAL
 *         The types of relocation that do not store the address of a symbol.
 *     RELOCATION_CALL, RELOCATION_GOT, RELOCATION_POINTER
 *         Those that do: for the PLT, which may be bound lazily; in the GOT; and in data.
 *     uint64_t thread_pointer(void)
 *         The address from which thread-local variables are found.
 *     UNRELOCATED_WRITER_IS_STALE
 *         Whether `this_writer` can be read before relocation, and then leads to a stale hook
 *         mode.
 *     JUMP_REACH
 *         A patch's jump goes less far than this, either way.
 *     uint32_t displacement_plus(uint32_t word, uint32_t distance)
 *         The word that holds a displacement, with that many bytes added to it. */
#ifndef LIBPROFILE_ARCH_RELOCATIONS_H
#define LIBPROFILE_ARCH_RELOCATIONS_H

#if defined(__x86_64__)
#include "libprofile/arch/x86_64/relocations.h"
#else
#include "libprofile/arch/aarch64/relocations.h"
#endif

#endif
