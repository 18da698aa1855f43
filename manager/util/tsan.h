/* Tells ThreadSanitizer about an order that passes through a traced process, where it cannot see
 * it. The main thread answers a request, the process then writes events, and a worker reads those.
 * So what the main thread did before the answer comes before what the worker does with the events.
 *
 * In any other build these functions do nothing. */
#ifndef MANAGER_UTIL_TSAN_H
#define MANAGER_UTIL_TSAN_H

#include "config.h"

#ifdef THREAD_SANITIZER
#include <sanitizer/tsan_interface.h>
#include <unistd.h>

/* Any address that all threads share would do. */
#define TSAN_ORDER(function) function(&environ)
#else
#define TSAN_ORDER(function) ((void)0)
#endif

/* reply() in shm/request_server.c calls it. */
static inline void tsan_release_to_program(void)
{
    TSAN_ORDER(__tsan_release);
}

/* decoder_read() in drain/decoder.c calls it. */
static inline void tsan_acquire_from_program(void)
{
    TSAN_ORDER(__tsan_acquire);
}

#endif
