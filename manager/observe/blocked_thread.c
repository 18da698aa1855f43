#include "manager/observe/blocked_thread.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <signal.h>
#include <sys/uio.h>
#include <unistd.h>

#include "manager/util/procfs.h"
#include "manager/util/timebase.h"
#include "protocol/kernel.h"

enum { LINE_BYTES = 256, MAX_NUMBERS = 8 };

/* A fatal signal wakes every thread with a SIGKILL. */
static bool is_dying(pid_t pid, pid_t tid)
{
    enum { EXITING = 0x4, SIGNALED = 0x400 };
    g_auto(GStrv) fields = procfs_stat(pid, tid);

    return !fields || g_ascii_strtoull(fields[STAT_FLAGS], NULL, 10) & (EXITING | SIGNALED) ||
           g_ascii_strtoull(fields[STAT_PENDING_SIGNALS], NULL, 10) & 1U << (SIGKILL - 1);
}

enum thread_change thread_change_in(const char *status, pid_t pid, pid_t tid, bool was_waiting,
                                    int64_t *switches)
{
    const char state = procfs_status_letter(status, "State");
    const int64_t count = procfs_status_number(status, "voluntary_ctxt_switches") +
                          procfs_status_number(status, "nonvoluntary_ctxt_switches");
    const bool has_run = state == 'R' || count != *switches;

    if (!state || state == 'Z' || state == 'X' || (has_run && was_waiting && is_dying(pid, tid)))
        return THREAD_IS_GONE;
    /* One that has been woken may block again without another switch being counted by then. */
    *switches = state == 'R' ? INT64_MAX : count;
    if (!has_run)
        return THREAD_HAS_NOT_RUN;
    return state == 'R' ? THREAD_IS_RUNNING : THREAD_HAS_BLOCKED;
}

/* Returns the bytes up to the first page that is not mapped, or a negative errno. */
static long copy_memory(pid_t tid, uint64_t address, void *copy, size_t size)
{
    const struct iovec here = {copy, size}, there = {GSIZE_TO_POINTER(address), size};

    return KERNEL(process_vm_readv, tid, &here, 1, &there, 1, 0);
}

bool blocked_thread_read_memory(const struct blocked_thread *thread, uint64_t address, void *copy,
                                size_t size)
{
    return copy_memory(thread->tid, address, copy, size) == (long)size;
}

/* Returns 0 or an errno. */
static int read_line(int fd, char line[LINE_BYTES])
{
    const ssize_t size = pread(fd, line, LINE_BYTES - 1, 0);

    line[MAX(size, 0)] = '\0';
    return size < 0 ? errno : 0;
}

/* The line is "running", or the call, its six arguments if there is one, the stack pointer and the
 * next address. A thread that is exiting has zeros there. */
static bool parse_line(struct blocked_thread *thread, const char *line)
{
    uint64_t numbers[MAX_NUMBERS];
    unsigned count = 0;
    char *rest;

    thread->call = g_ascii_strtoll(line, &rest, 10);
    while (count < MAX_NUMBERS && *rest == ' ')
        numbers[count++] = g_ascii_strtoull(rest, &rest, 16);
    if (count < 2 || numbers[count - 1] == 0)
        return false;
    if (count == MAX_NUMBERS)
        memcpy(thread->arguments, numbers, sizeof thread->arguments);
    for (int i = 0; i < REGISTER_COUNT; i++)
        thread->state.registers[i] = UNKNOWN_REGISTER;
    thread->state.registers[STACK_REGISTER] = thread->state.stack_start = numbers[count - 2];
    thread->state.registers[ADDRESS_REGISTER] = numbers[count - 1];
    return true;
}

static int read_through(int fd, struct blocked_thread *thread, uint8_t *stack)
{
    char before[LINE_BYTES], after[LINE_BYTES];
    const int error = read_line(fd, before);

    if (error || !parse_line(thread, before))
        return error ? error : EAGAIN;
    thread->time = clock_ns(CLOCK_MONOTONIC);
    if (!stack)
        return 0;
    const long size = copy_memory(thread->tid, thread->state.stack_start, stack, STACK_COPY_BYTES);
    thread->state.stack = stack;
    thread->state.stack_size = (size_t)MAX(size, 0);
    thread->stack_error = (int)-MIN(size, 0);
    return read_line(fd, after) == 0 && strcmp(before, after) == 0 ? 0 : EAGAIN;
}

int blocked_thread_read(struct blocked_thread *thread, pid_t pid, pid_t tid, uint8_t *stack)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/task/%d/syscall", pid, tid);
    const int fd = open(path, O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        return errno;
    *thread = (struct blocked_thread){pid, tid};
    const int error = read_through(fd, thread, stack);
    close(fd);
    return error;
}
