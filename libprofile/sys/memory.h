/* The runtime's memory: its view of the session's shared memory, and private pages. None of it
 * comes from the program's allocator. Each function returns NULL on failure. */
#ifndef LIBPROFILE_SYS_MEMORY_H
#define LIBPROFILE_SYS_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "protocol/layout.h"
#include "protocol/rendezvous.h"

/* Maps the control area. The descriptor is not needed afterwards. */
struct control *shared_memory_attach(const struct join_reply *reply, int memory_fd);

/* Maps another block. It takes no descriptor, path or privilege, so it goes on working after
 * close_range, chroot and setuid, and in a forked child. */
void *shared_memory_map(uint64_t offset, size_t size);

void shared_memory_unmap(void *block, size_t size);

/* Moves a block over another of its size, if it can. Returns where it is now. */
void *shared_memory_move(void *block, size_t size, void *other);

/* False under valgrind and qemu-user, which lose track of a mapping that is duplicated. */
bool memory_can_be_duplicated(void);

/* Returns zeroed pages. Free them with munmap. */
void *private_memory(size_t size);

/* A fork zeroes this memory in the child, even a fork that bypasses libc. */
void *private_memory_wiped_on_fork(size_t size);

/* The same, mapped by the first thread that asks, and kept in `place`. */
void *private_memory_once(void *_Atomic *place, size_t size);

/* Whether the address, a multiple of 4, can be read without a signal. It makes a system call,
 * and is false if a seccomp filter forbids that. */
bool memory_is_readable(uint64_t address);

/* The same for writing. Only call it if the manager permits changing code. */
bool memory_is_writable(uint64_t address);

#endif
