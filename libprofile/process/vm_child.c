#include "libprofile/process/vm_child.h"

#include "libprofile/ipc/traced_process.h"
#include "libprofile/process/process.h"
#include "libprofile/process/thread_writer.h"
#include "libprofile/process/writer_memory.h"
#include "libprofile/process/writer_pool.h"
#include "libprofile/sys/memory.h"
#include "libprofile/sys/signals.h"

enum { MAX_VM_CHILDREN = 256, TID_RESERVED = -1 };

struct vm_child {
    /* 0 once the child has left this memory, by exit or exec. The store of 0 (by the kernel,
     * vm_child_finish or vm_child_release) hands the entry to reserve_entry or all_have_left. */
    _Atomic int32_t tid;

    /* The child's own, from vm_child_start until it has left. */
    struct traced_process process;
    struct buffer_writer *writer; /* NULL if it is not traced */

    struct vm_child_launch launch;
};

/* A thread and its VM children. A fork zeroes it, since the forked child belongs to no group. */
struct vm_group {
    long parent_tid;
    struct buffer_writer *parent_writer;
    _Atomic uint32_t entries_used;
    bool has_unlisted_children; /* some got no entry, so we cannot know when they leave */
    struct vm_child children[MAX_VM_CHILDREN];
};

static _Thread_local struct vm_group *group;

static struct buffer_writer without_buffer;
static struct vm_child unlisted_child = {.process.state = PROCESS_UNTRACED};

static void clear_child(struct vm_child *child)
{
    if (child->writer)
        writer_memory_free(child->writer);
    child->writer = NULL;
    child->process = (struct traced_process){.state = PROCESS_UNTRACED};
}

static void free_group(void)
{
    struct vm_group *former = group;

    group = NULL;
    KERNEL(munmap, former, sizeof *former);
}

static bool has_group(void)
{
    if (UNLIKELY(group) && !group->parent_tid)
        free_group();
    return group;
}

/* NULL unless the caller is a VM child. */
static struct vm_child *this_vm_child(void)
{
    if (LIKELY(!has_group()))
        return NULL;
    const long tid = KERNEL(gettid);
    if (tid == group->parent_tid)
        return NULL;
    for (uint32_t i = 0; i < group->entries_used; i++)
        if (atomic_load(&group->children[i].tid) == tid)
            return &group->children[i];
    return &unlisted_child;
}

static bool all_have_left(void)
{
    for (uint32_t i = 0; i < group->entries_used; i++)
        if (atomic_load(&group->children[i].tid) != 0)
            return false;
    return !group->has_unlisted_children;
}

/* Only the parent thread may call this. */
static void free_group_if_empty(void)
{
    if (!all_have_left())
        return;
    const uint64_t mask = signals_block();
    if (has_group()) {
        for (uint32_t i = 0; i < group->entries_used; i++)
            clear_child(&group->children[i]);
        this_writer = group->parent_writer;
        free_group();
    }
    signals_restore(mask);
}

static bool create_group(void)
{
    struct vm_group *fresh = private_memory_wiped_on_fork(sizeof *fresh);

    if (!fresh)
        return false;
    fresh->parent_tid = KERNEL(gettid);
    fresh->parent_writer = this_writer;
    group = fresh;
    this_writer = &without_buffer;
    return true;
}

static struct vm_child *reserve_entry(void)
{
    for (uint32_t i = 0; i < MAX_VM_CHILDREN; i++) {
        int32_t vacant = 0;
        uint32_t used = i;
        if (atomic_compare_exchange_strong(&group->children[i].tid, &vacant, TID_RESERVED)) {
            while (used <= i && !atomic_compare_exchange_weak(&group->entries_used, &used, i + 1))
                continue;
            clear_child(&group->children[i]);
            return &group->children[i];
        }
    }
    group->has_unlisted_children = true;
    return NULL;
}

struct vm_child *vm_child_reserve(void)
{
    struct vm_child *child = has_group() || create_group() ? reserve_entry() : NULL;

    if (!child)
        process_add_diagnostic(
            "processes were not traced: there was no room for more that share memory", 1);
    return child;
}

struct vm_child_launch *vm_child_launch(struct vm_child *child)
{
    return &child->launch;
}

void vm_child_start(struct vm_child *child)
{
    /* The kernel clears this word when the child exits, is killed or execs. */
    const long tid =
        child->launch.has_own_tid_address ? KERNEL(gettid) : KERNEL(set_tid_address, &child->tid);

    atomic_store(&child->tid, (int32_t)tid);
    if (!child->launch.creation.grant.id ||
        !process_register(&child->process, &child->launch.creation.grant))
        return;
    atomic_store(&child->process.state, PROCESS_TRACED);
    child->writer = writer_memory_new(&child->launch.creation.grant.first_buffer);
    if (child->writer)
        writer_assign_thread(child->writer, (uint32_t)tid);
    child_record_start();
}

void vm_child_finish(struct vm_child *child)
{
    if (child->launch.has_own_tid_address)
        atomic_store(&child->tid, 0);
}

void vm_child_release(struct vm_child *child)
{
    atomic_store(&child->tid, 0);
    if (!this_vm_child())
        free_group_if_empty();
}

struct traced_process *vm_child_process(void)
{
    struct vm_child *child = this_vm_child();

    return child ? &child->process : NULL;
}

bool vm_group_find_writer(struct buffer_writer **writer)
{
    const struct vm_child *child = this_vm_child();

    if (!child && group)
        free_group_if_empty();
    if (!group)
        return false;
    *writer = child ? child->writer : group->parent_writer;
    if (*writer && !(*writer)->buffer)
        *writer = NULL;
    return true;
}
