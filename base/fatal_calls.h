/* The system calls for which an inherited seccomp filter would kill this process. seccomp_probe
 * (protocol/seccomp/probe.h) fills the set at start-up, before there are threads of ours.
 *
 * KERNEL fails such a call with ENOSYS by itself. Code that makes an optional call through a
 * library must ask MAY_CALL first. */
#ifndef BASE_FATAL_CALLS_H
#define BASE_FATAL_CALLS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>

/* After the kernel's numbers come uses of a call that a filter may tell apart by its arguments. */
enum {
    CALL_TO_PATCH_CODE = 512,
    CALL_TO_MANAGE_LIMITS, /* to set a resource limit, or to read another process's */
    CALL_TO_TEST_MEMORY,
    CALL_NUMBERS = 576,
};

struct call_set {
    uint64_t bits[CALL_NUMBERS / 64];
};

/* Weak, so that each program has one copy whichever of our archives it links. */
__attribute__((weak, visibility("hidden"))) struct call_set fatal_calls;

static inline bool call_is_fatal(long number)
{
    return number < CALL_NUMBERS && fatal_calls.bits[number / 64] >> number % 64 & 1;
}

#define MAY_CALL(name) (!call_is_fatal(SYS_##name))

/* The name to give to GLib for a new thread. Setting one takes prctl. */
static inline const char *permitted_thread_name(const char *name)
{
    return MAY_CALL(prctl) ? name : NULL;
}

#endif
