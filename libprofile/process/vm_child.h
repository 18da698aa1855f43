/* Guests are the children of vfork and of clone(CLONE_VM): processes that run in the memory of
 * their parent, the host, and see the thread-local variables of the thread that made them.
 *
 * Each is a provider with a writer of its own. While a thread has guests its `this_writer` has
 * no buffer, which sends every hook the slow way, where the kernel's thread id tells them apart. */
#ifndef LIBPROFILE_PROCESS_VM_CHILD_H
#define LIBPROFILE_PROCESS_VM_CHILD_H

#include "libprofile/buffer/buffer_writer.h"
#include "libprofile/process/children.h"

struct traced_process;
struct vm_child;

/* The part of a VM child that belongs to the hook that creates it. It cannot be on the hook's
 * stack, which the child may overwrite or outlive. The parent fills it in before the clone. */
struct vm_child_launch {
    struct child_creation creation;
    uint64_t signal_mask;
    int (*routine)(void *);
    void *argument;
    bool has_own_tid_address; /* it asked for CLONE_CHILD_CLEARTID */
};

/* Before the clone, with signals blocked. NULL if there is no room: the child then goes untraced,
 * with a note of the loss. */
struct vm_child *vm_child_reserve(void);

/* The result is valid until the child has left, after which another child may get the entry. */
struct vm_child_launch *vm_child_launch(struct vm_child *child);

/* Makes the child a provider. The child calls this, before it unblocks signals. */
void vm_child_start(struct vm_child *child);

/* The child calls this last, if its routine returns. */
void vm_child_finish(struct vm_child *child);

/* For one that is known to have left, or never came. The kernel tells us of the others. */
void vm_child_release(struct vm_child *child);

/* The state of the caller if it is a VM child, and otherwise NULL. */
struct traced_process *vm_child_process(void);

/* Whether the calling thread is a guest or has any. If so, `*writer` is its own, or NULL. */
bool vm_group_find_writer(struct buffer_writer **writer);

#endif
