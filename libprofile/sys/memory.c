#include "libprofile/sys/memory.h"

#include <sys/mman.h>
#include <sys/resource.h>

#include "protocol/kernel.h"

static struct {
    char *start;
    uint64_t size;
    bool mapped_whole; /* where mappings cannot be duplicated: valgrind, qemu-user */
} arena;

void *private_memory(size_t size)
{
    return kernel_address(
        KERNEL(mmap, NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1));
}

void *private_memory_wiped_on_fork(size_t size)
{
    void *memory = private_memory(size);

    if (memory)
        KERNEL(madvise, memory, size, MADV_WIPEONFORK);
    return memory;
}

/* The exchange publishes the memory to the loads in this function. */
void *private_memory_once(void *_Atomic *place, size_t size)
{
    void *memory = atomic_load(place), *made;

    if (memory || !(made = private_memory_wiped_on_fork(size)))
        return memory;
    if (!atomic_compare_exchange_strong(place, &memory, made))
        KERNEL(munmap, made, size);
    return atomic_load(place);
}

/* A futex call makes the kernel read the word, and report EFAULT where we would get a signal. */
bool memory_is_readable(uint64_t address)
{
    if (call_is_fatal(CALL_TO_TEST_MEMORY))
        return false;
    const long result = KERNEL(futex, address, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0, address);

    return result == 0 || result == -EAGAIN;
}

bool memory_is_writable(uint64_t address)
{
    return KERNEL(futex, address, FUTEX_WAKE_OP_PRIVATE, 0, 0, address,
                  FUTEX_OP(FUTEX_OP_OR, 0, FUTEX_OP_CMP_EQ, 0)) >= 0;
}

/* With an old size of zero, mremap maps the same file again from that page on, for any length. */
static char *duplicate(const char *page, size_t size)
{
    return kernel_address(KERNEL(mremap, page, 0, size, MREMAP_MAYMOVE));
}

/* Many threads may be in the middle of a hop at once. Together they must not use up the address
 * space even for a moment, or the next mapping fails, be it ours or the program's. */
static uint64_t longest_hop(void)
{
    enum { HOPS_PER_LIMIT = 512 };
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};

    if (!call_is_fatal(CALL_TO_MANAGE_LIMITS))
        KERNEL(prlimit64, 0, RLIMIT_AS, NULL, &limit);
    return block_size(limit.rlim_cur / HOPS_PER_LIMIT + 1);
}

/* A duplicate can only start at a page that is mapped. So this maps everything up to the offset,
 * and unmaps the front. Under a limit on address space, it does so in several hops. */
static char *map_by_hops(uint64_t offset, size_t size)
{
    /* After mlockall a duplicate would be locked too, and filled with pages at once. */
    KERNEL(munlock, arena.start, BLOCK_ALIGNMENT);
    char *window = duplicate(arena.start, size);

    for (uint64_t hop = longest_hop(); window && offset > 0;) {
        hop = hop < offset ? hop : offset;
        char *wider = duplicate(window, hop + size);
        if (!wider && hop > BLOCK_ALIGNMENT) {
            hop = block_size(hop / 2);
            continue;
        }
        KERNEL(munmap, window, size);
        if (!wider)
            return NULL;
        KERNEL(munmap, wider, hop);
        window = wider + hop;
        offset -= hop;
    }
    return window;
}

void *shared_memory_map(uint64_t offset, size_t size)
{
    if (offset % BLOCK_ALIGNMENT != 0 || offset > arena.size || size > arena.size - offset)
        return NULL;
    if (!arena.mapped_whole)
        return map_by_hops(offset, size);
    char *block = arena.start + offset;
    return KERNEL(mprotect, block, size, PROT_READ | PROT_WRITE) == 0 ? block : NULL;
}

void shared_memory_unmap(void *block, size_t size)
{
    if (!arena.mapped_whole)
        KERNEL(munmap, block, size);
}

void *shared_memory_move(void *block, size_t size, void *other)
{
    if (arena.mapped_whole)
        return block;
    const long moved = KERNEL(mremap, block, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, other);
    return kernel_address(moved) ? other : block;
}

bool memory_can_be_duplicated(void)
{
    return !arena.mapped_whole;
}

static char *map_from_start(const struct join_reply *reply, int memory_fd, size_t size)
{
    if (memory_fd >= 0)
        return kernel_address(KERNEL(mmap, NULL, size, PROT_NONE, MAP_SHARED, memory_fd));
    char *whole = kernel_address(KERNEL(shmat, reply->shm_id));
    if (whole && size < arena.size)
        KERNEL(munmap, whole + size, arena.size - size);
    return whole;
}

struct control *shared_memory_attach(const struct join_reply *reply, int memory_fd)
{
    const size_t control_size = block_size(sizeof(struct control));

    arena.size = reply->arena_size;
    arena.start = map_from_start(reply, memory_fd, control_size);
    if (!arena.start)
        return NULL;
    char *trial = duplicate(arena.start, BLOCK_ALIGNMENT);
    arena.mapped_whole = !trial;
    if (trial) {
        KERNEL(munmap, trial, BLOCK_ALIGNMENT);
    } else {
        KERNEL(munmap, arena.start, control_size);
        if (!(arena.start = map_from_start(reply, memory_fd, arena.size)))
            return NULL;
    }
    /* Duplicates inherit both the protection and the advice. */
    KERNEL(madvise, arena.start, trial ? control_size : arena.size, MADV_DONTDUMP);
    if (KERNEL(mprotect, arena.start, control_size, PROT_READ | PROT_WRITE) < 0)
        return NULL;
    return (struct control *)arena.start;
}
