/* A VM child is a child of vfork or of clone(CLONE_VM). It runs in its parent's memory, and sees
 * the thread-local variables of the thread that created it. That thread and its VM children are a
 * VM group.
 *
 * Each VM child is a provider with its own writer. While a group exists, its `this_writer` has no
 * buffer. That sends every hook to the slow path, where the kernel's thread id tells the members
 * apart. */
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

/* Reserves an entry for a new child. The parent calls this before the clone, with signals blocked.
 * If there is no room it adds a diagnostic and returns NULL, and the child runs untraced. */
struct vm_child *vm_child_reserve(void);

/* The result is valid until the child has left, after which another child may get the entry. */
struct vm_child_launch *vm_child_launch(struct vm_child *child);

/* Makes the child a provider. The child calls this, before it unblocks signals. */
void vm_child_start(struct vm_child *child);

/* The child calls this last, if its routine returns. */
void vm_child_finish(struct vm_child *child);

/* Frees the entry of a child that is known to have exited or execed, or was never created. For
 * other children the kernel does that. */
void vm_child_release(struct vm_child *child);

/* The state of the caller if it is a VM child, and otherwise NULL. */
struct traced_process *vm_child_process(void);

/* Whether the caller is in a VM group. If so, `*writer` is set to the caller's writer, or NULL. */
bool vm_group_find_writer(struct buffer_writer **writer);

#endif
