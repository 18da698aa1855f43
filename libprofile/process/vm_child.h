/* Guests are the children of vfork and of clone(CLONE_VM): processes that run in the memory of
 * their parent, the host, and see the thread-local variables of the thread that made them.
 *
 * Each is a provider with a writer of its own. While a thread has guests its `this_writer` has
 * no buffer, which sends every hook the slow way, where the kernel's thread id tells them apart. */
#ifndef LIBPROFILE_PROCESS_VM_CHILD_H
#define LIBPROFILE_PROCESS_VM_CHILD_H

#include "libprofile/buffer/buffer_writer.h"
#include "libprofile/ipc/traced_process.h"
#include "libprofile/process/children.h"
#include "libprofile/process/process.h"

struct vm_child {
    _Atomic int32_t tid; /* 0 once it has left this memory, by exit or exec */
    struct traced_process process;
    struct buffer_writer *writer; /* NULL if it is not traced */

    /* For the hook that makes it, whose stack the guest may overwrite or outlive. */
    struct child_creation creation;
    uint64_t signal_mask;
    int (*routine)(void *);
    void *argument;
    bool has_own_tid_address; /* it asked for CLONE_CHILD_CLEARTID */
};

/* Before the clone, with signals blocked. NULL if there is no room: the child then goes untraced,
 * with a note of the loss. */
struct vm_child *vm_child_reserve(void);

/* In the child, before it takes any signal. */
void vm_child_start(struct vm_child *child);

/* For one that is known to have left, or never came. The kernel tells us of the others. */
void vm_child_release(struct vm_child *child);

/* The caller, if it is a guest. */
struct vm_child *this_vm_child(void);

/* Whether the calling thread is a guest or has any. If so, `*writer` is its own, or NULL. */
bool vm_group_find_writer(struct buffer_writer **writer);

#endif
