#include "manager/shm/arena.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <unistd.h>

#include "base/fatal_calls.h"

#define LARGEST_ARENA (UINT64_C(1) << 40)
#define SMALLEST_ARENA (UINT64_C(1) << 20)

static bool map_file(struct arena *arena)
{
    int fd = MAY_CALL(memfd_create) ? memfd_create("fxtprof", MFD_CLOEXEC | MFD_ALLOW_SEALING) : -1;

    if (fd < 0)
        return false;
    /* Sealed, so that no process can shrink it and cause SIGBUS in the others. */
    if (ftruncate(fd, (off_t)arena->size) == 0 &&
        fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0 &&
        (arena->start = mmap(NULL, arena->size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)) !=
            MAP_FAILED) {
        arena->fd = fd;
        return true;
    }
    close(fd);
    return false;
}

/* `ulimit -f` limits a memfd, but not System V memory. The segment is marked for removal at once:
 * Linux still lets others attach to it, and frees it when the last process detaches. */
static bool map_system_v(struct arena *arena)
{
    const bool is_permitted = MAY_CALL(shmget) && MAY_CALL(shmat) && MAY_CALL(shmctl);
    int id = is_permitted ? shmget(IPC_PRIVATE, arena->size, SHM_NORESERVE | 0600) : -1;

    if (id < 0)
        return false;
    arena->start = shmat(id, NULL, 0);
    shmctl(id, IPC_RMID, NULL);
    if (arena->start == MAP_FAILED)
        return false;
    arena->shm_id = id;
    return true;
}

struct arena *arena_new(GError **error)
{
    struct arena arena = {.size = LARGEST_ARENA, .fd = -1, .shm_id = -1};
    struct rlimit address_space = {RLIM_INFINITY, RLIM_INFINITY};

    getrlimit(RLIMIT_AS, &address_space);
    while (arena.size > address_space.rlim_cur / 4 && arena.size > SMALLEST_ARENA)
        arena.size /= 2;
    errno = EPERM; /* if a seccomp filter forbids both ways */
    while (!map_file(&arena) && !map_system_v(&arena)) {
        if ((arena.size /= 2) < SMALLEST_ARENA) {
            g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_NOMEM, "cannot make shared memory: %s",
                        g_strerror(errno));
            return NULL;
        }
    }
    madvise(arena.start, arena.size, MADV_DONTDUMP);
    arena.used = block_size(sizeof(struct control));
    arena.free_blocks = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_queue_free);
    return g_memdup2(&arena, sizeof arena);
}

void arena_free(struct arena *arena)
{
    munmap(arena->start, arena->size);
    if (arena->fd >= 0)
        close(arena->fd);
    g_hash_table_unref(arena->free_blocks);
    g_free(arena);
}

void *arena_allocate(struct arena *arena, size_t size)
{
    GQueue *blocks = g_hash_table_lookup(arena->free_blocks, GSIZE_TO_POINTER(size));

    if (blocks && !g_queue_is_empty(blocks))
        return g_queue_pop_head(blocks);
    if (size > arena->size - arena->used)
        return NULL;
    arena->used += size;
    return arena->start + arena->used - size;
}

void arena_release(struct arena *arena, void *block, size_t size)
{
    GQueue *blocks = g_hash_table_lookup(arena->free_blocks, GSIZE_TO_POINTER(size));

    /* An emulator may take the advice without following it. */
    *(char *)block = 1;
    if (madvise(block, size, MADV_REMOVE) < 0 || *(char *)block != 0)
        memset(block, 0, size);
    if (!blocks)
        g_hash_table_insert(arena->free_blocks, GSIZE_TO_POINTER(size), blocks = g_queue_new());
    g_queue_push_head(blocks, block);
}
