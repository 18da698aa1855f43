/* Unwinds a blocked thread, though the kernel does not give its frame pointer. If a frame needs
 * that register before any other has saved it, the stack is searched for the frame's record: the
 * caller's frame pointer, and a return address, at best after a call of that very function. */
#ifndef MANAGER_OBSERVE_BLOCKED_STACK_H
#define MANAGER_OBSERVE_BLOCKED_STACK_H

#include "manager/observe/blocked_thread.h"
#include "manager/unwind/sample_unwinder.h"

const struct stack *blocked_stack_unwind(struct sample_unwinder *unwinder,
                                         struct symbol_registry *symbols,
                                         const struct blocked_thread *thread);

#endif
