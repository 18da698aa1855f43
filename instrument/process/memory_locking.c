/* mlockall would fill and pin every buffer, used or not, and charge them to the program's limit, so
 * that a call which works untraced might fail. So the program's mappings are locked one by one. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "libprofile/process/process.h"
#include "libprofile/sys/real.h"
#include "libprofile/sys/side_stack.h"
#include "protocol/kernel.h"

DECLARE_REAL(mlockall);

/* Enough of a line of the map for its range and the start of its path. */
enum { LINE_BYTES = 128 };

/* The linker's bounds of our own zeroed tables, which are large and sparsely used. */
extern INTERNAL char __bss_start[], _end[];

/* False if the limit on locked memory forbids it. */
static bool lock_range(uint64_t start, uint64_t end, int flags)
{
    if (start >= end)
        return true;
    const long result = KERNEL(mlock2, start, end - start, MLOCK_ONFAULT);
    /* Filling fails where there is no access, and mlockall overlooks that too. */
    if (result == 0 && !(flags & MCL_ONFAULT))
        KERNEL(mlock, start, end - start);
    /* ENOMEM also means that another thread has just unmapped it. */
    return result == 0 || KERNEL(msync, start, end - start, MS_ASYNC) == -ENOMEM;
}

/* Also passes the character after the number. With strtoull, a build from glibc 2.38 on would not
 * load on an older one. */
static uint64_t take_hex(const char **text)
{
    uint64_t number = 0;

    for (char digit; (digit = *(*text)++) >= '0';)
        number = number << 4 | (uint64_t)(digit >= 'a' ? digit - 'a' + 10 : digit - '0');
    return number;
}

/* The kernel may have merged our tables with a neighbour of the program's. */
static bool lock_mapping(const char *line, int flags)
{
    const uint64_t ours = (uint64_t)__bss_start, ours_end = (uint64_t)_end;
    const uint64_t start = take_hex(&line), end = take_hex(&line);

    if (strstr(line, "/memfd:fxtprof ") || strstr(line, "[vsyscall]"))
        return true;
    return lock_range(start, end < ours ? end : ours, flags) &&
           lock_range(start > ours_end ? start : ours_end, end, flags);
}

static bool lock_each_mapping(long map_fd, int flags)
{
    char text[512] = "", line[LINE_BYTES];
    size_t length = 0;
    long size;

    while ((size = KERNEL(read, map_fd, text, sizeof text)) > 0) {
        for (const char *next = text; next < text + size; next++) {
            if (*next != '\n' && length < sizeof line - 1) {
                line[length++] = *next;
            } else if (*next == '\n') {
                line[length] = '\0';
                length = 0;
                if (!lock_mapping(line, flags))
                    return false;
            }
        }
    }
    return size == 0;
}

static bool lock_program(int flags)
{
    const long map_fd = KERNEL(openat, AT_FDCWD, "/proc/self/maps", O_RDONLY | O_CLOEXEC);

    if (map_fd < 0)
        return false;
    /* Either call settles what happens to future mappings, as the whole one would. */
    const bool locked =
        (flags & MCL_FUTURE ? KERNEL(mlockall, flags & ~MCL_CURRENT) : KERNEL(munlockall)) == 0 &&
        lock_each_mapping(map_fd, flags);
    KERNEL(close, map_fd);
    if (!locked)
        KERNEL(munlockall);
    return locked;
}

struct lock_request {
    int flags;
    bool is_done;
};

static void lock_on_side_stack(void *argument)
{
    struct lock_request *request = argument;

    request->is_done = lock_program(request->flags);
}

EXPORT int mlockall(int flags)
{
    const bool is_valid = !(flags & ~(MCL_CURRENT | MCL_FUTURE | MCL_ONFAULT));
    struct lock_request request = {flags};

    if (is_valid && flags & MCL_CURRENT && process_is_traced())
        side_stack_run(lock_on_side_stack, &request);
    return request.is_done ? 0 : REAL(mlockall)(flags);
}
