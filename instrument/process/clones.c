/* vfork and clone, whose children may run in their parent's memory (see
 * libprofile/process/vm_child.h). */
#include <errno.h>
#include <sched.h>
#include <stdarg.h>

#include "instrument/arch/assembly.h"
#include "libprofile/process/image_memory.h"
#include "libprofile/process/process.h"
#include "libprofile/process/vm_child.h"
#include "libprofile/sys/real.h"
#include "libprofile/sys/signals.h"

DECLARE_REAL(clone);

/* Signals stay blocked until parent and child can each be told apart. Returns NULL, with signals as
 * they were, if the child will not be traced. */
static struct vm_child *prepare_vm_child(enum child_kind kind, bool is_process)
{
    struct child_creation creation = {0};

    if (!process_is_traced())
        return NULL;
    if (is_process)
        child_creation_begin(&creation, kind, NULL);
    const uint64_t mask = signals_block();
    struct vm_child *child = vm_child_reserve();
    if (!child) {
        signals_restore(mask);
        child_creation_end(&creation, CHILD_FAILED);
        return NULL;
    }
    *vm_child_launch(child) = (struct vm_child_launch){creation, mask};
    return child;
}

static void start_as_vm_child(struct vm_child *child)
{
    vm_child_start(child);
    signals_restore_in_child(vm_child_launch(child)->signal_mask);
}

/* `launch` is a copy, since another child may get the entry as soon as this one has left. */
static void resume_as_vm_parent(const struct vm_child_launch *launch, struct vm_child *child,
                                long pid, bool has_left)
{
    if (has_left || pid < 0)
        vm_child_release(child);
    child_creation_end(&launch->creation, pid);
    signals_restore(launch->signal_mask);
}

static __attribute__((used)) struct vm_child *before_vfork(void)
{
    return prepare_vm_child(CHILD_BY_VFORK, true);
}

static __attribute__((used)) pid_t after_vfork(long result, struct vm_child *child)
{
    if (child && result == 0) {
        start_as_vm_child(child);
    } else if (child) {
        const struct vm_child_launch copy = *vm_child_launch(child);
        resume_as_vm_parent(&copy, child, result, true);
    }
    if (result > 0)
        image_memory_collect();
    if (result < 0)
        errno = (int)-result;
    return result < 0 ? -1 : (pid_t)result;
}

/* The child returns first and overwrites the stack, so vfork cannot be written in C. */
__asm__(ASSEMBLY_FUNCTION(vfork, VFORK_CODE));

struct clone_call {
    int (*routine)(void *);
    void *stack;
    int flags;
    void *argument;
    void *parent_tid, *tls, *child_tid;
    struct child_creation creation;
};

static int clone_to_run(const struct clone_call *call, int (*routine)(void *), void *argument)
{
    return REAL(clone)(routine, call->stack, call->flags, argument, call->parent_tid, call->tls,
                       call->child_tid);
}

static int run_as_vm_child(void *argument)
{
    struct vm_child *child = argument;
    const struct vm_child_launch *launch = vm_child_launch(child);

    start_as_vm_child(child);
    const int status = launch->routine(launch->argument);
    process_exit(status);
    vm_child_finish(child);
    return status;
}

static int clone_vm_child(const struct clone_call *call)
{
    const bool is_process = !(call->flags & CLONE_THREAD);
    struct vm_child *child = prepare_vm_child(CHILD_BY_CLONE, is_process);

    if (!child)
        return clone_to_run(call, call->routine, call->argument);
    if (!is_process)
        process_add_diagnostic("threads were not traced: clone gave them no thread-local storage",
                               1);
    struct vm_child_launch *launch = vm_child_launch(child);
    launch->routine = call->routine;
    launch->argument = call->argument;
    launch->has_own_tid_address = (call->flags & CLONE_CHILD_CLEARTID) != 0;
    const struct vm_child_launch copy = *launch;
    const int pid = clone_to_run(call, run_as_vm_child, child);
    resume_as_vm_parent(&copy, child, pid, (call->flags & CLONE_VFORK) != 0);
    if (call->flags & CLONE_VFORK)
        image_memory_collect();
    return pid;
}

static int run_as_copy(void *argument)
{
    const struct clone_call *call = argument;

    child_creation_end_fork(&call->creation, 0);
    const int status = call->routine(call->argument);
    process_exit(status);
    return status;
}

EXPORT int clone(int (*routine)(void *), void *stack, int flags, void *argument, ...)
{
    struct clone_call call = {routine, stack, flags, argument};
    va_list rest;

    va_start(rest, argument);
    call.parent_tid = va_arg(rest, void *);
    call.tls = va_arg(rest, void *);
    call.child_tid = va_arg(rest, void *);
    va_end(rest);

    /* Thread-local storage that the program set up itself has none of our variables. */
    if (!routine || flags & CLONE_SETTLS)
        return clone_to_run(&call, routine, argument);
    if (flags & CLONE_VM)
        return clone_vm_child(&call);
    child_creation_begin_fork(&call.creation, CHILD_BY_CLONE);
    const int pid = clone_to_run(&call, run_as_copy, &call);
    child_creation_end_fork(&call.creation, pid);
    return pid;
}
