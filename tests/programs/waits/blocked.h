/* Tells whether a thread is blocked. It compiles as C and as C++. */
#ifndef TESTS_PROGRAMS_WAITS_BLOCKED_H
#define TESTS_PROGRAMS_WAITS_BLOCKED_H

#include <errno.h>
#include <linux/futex.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Under qemu, /proc has the numbers of the x86-64 machine's own calls. */
static inline __attribute__((no_instrument_function)) long real_number(long ours, long on_x86)
{
    return getenv("EMULATED") ? on_x86 : ours;
}

/* True also if it has ended. A wait for the manager does not count: that is the one shared futex
 * with a deadline. Nor does one for an emulator's lock, which is out of the program's reach. */
static inline __attribute__((no_instrument_function)) int is_blocked(pid_t tid)
{
    char path[64];
    long number = -1;
    unsigned long word = 0, operation = 0, deadline = 0;

    snprintf(path, sizeof path, "/proc/self/task/%d/syscall", tid);
    FILE *file = fopen(path, "r");
    if (!file)
        return 1;
    const int fields = fscanf(file, "%ld %lx %lx %*x %lx", &number, &word, &operation, &deadline);
    fclose(file);
    if (fields != 4 || number != real_number(SYS_futex, 202))
        return fields == 4 && number == real_number(SYS_read, 0);
    return !(operation == FUTEX_WAIT_BITSET && deadline) &&
           (access((const char *)word, F_OK) == 0 || errno != EFAULT);
}

#endif
