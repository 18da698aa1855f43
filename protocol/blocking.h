/* The calls in which a thread may block, and the events that record them.
 *
 * Such a call is two events, so that a killed program shows who was stuck: EVENT_WAIT or EVENT_IO
 * before it, and EVENT_UNBLOCK after. A signal handler may block inside one, so each has a
 * level. */
#ifndef PROTOCOL_BLOCKING_H
#define PROTOCOL_BLOCKING_H

#include <stdint.h>

enum { BLOCKING_LEVELS = 4 }; /* calls nested deeper are not recorded */

/* Kinds of object, by what ends a wait on them. */
enum wait_kind {
    WAIT_LOCK,        /* the latest release */
    WAIT_SHARED_LOCK, /* the latest release that was not a reader's */
    WAIT_SIGNAL,      /* a signal or post of its own */
    WAIT_BARRIER,     /* the arrival of the last thread */
    WAIT_THREAD,      /* the end of the thread */
};

/* clang-format off */
#define WAIT_CALLS(CALL)                                                                           \
    CALL(pthread_mutex_lock, WAIT_LOCK)                                                            \
    CALL(pthread_mutex_timedlock, WAIT_LOCK)                                                       \
    CALL(pthread_mutex_clocklock, WAIT_LOCK)                                                       \
    CALL(mtx_lock, WAIT_LOCK)                                                                      \
    CALL(mtx_timedlock, WAIT_LOCK)                                                                 \
    CALL(pthread_spin_lock, WAIT_LOCK)                                                             \
    CALL(pthread_once, WAIT_LOCK)                                                                  \
    CALL(call_once, WAIT_LOCK)                                                                     \
    CALL(pthread_rwlock_wrlock, WAIT_LOCK)                                                         \
    CALL(pthread_rwlock_timedwrlock, WAIT_LOCK)                                                    \
    CALL(pthread_rwlock_clockwrlock, WAIT_LOCK)                                                    \
    CALL(pthread_rwlock_rdlock, WAIT_SHARED_LOCK)                                                  \
    CALL(pthread_rwlock_timedrdlock, WAIT_SHARED_LOCK)                                             \
    CALL(pthread_rwlock_clockrdlock, WAIT_SHARED_LOCK)                                             \
    CALL(pthread_cond_wait, WAIT_SIGNAL)                                                           \
    CALL(pthread_cond_timedwait, WAIT_SIGNAL)                                                      \
    CALL(pthread_cond_clockwait, WAIT_SIGNAL)                                                      \
    CALL(cnd_wait, WAIT_SIGNAL)                                                                    \
    CALL(cnd_timedwait, WAIT_SIGNAL)                                                               \
    CALL(sem_wait, WAIT_SIGNAL)                                                                    \
    CALL(sem_timedwait, WAIT_SIGNAL)                                                               \
    CALL(sem_clockwait, WAIT_SIGNAL)                                                               \
    CALL(pthread_barrier_wait, WAIT_BARRIER)                                                       \
    CALL(pthread_join, WAIT_THREAD)                                                                \
    CALL(pthread_timedjoin_np, WAIT_THREAD)                                                        \
    CALL(pthread_clockjoin_np, WAIT_THREAD)                                                        \
    CALL(thrd_join, WAIT_THREAD)

enum release_kind {
    RELEASE_LOCK,
    RELEASE_SHARED_LOCK,
    RELEASE_ONE, /* wakes one waiter */
    RELEASE_ALL,
};

/* Each row also has the name of its slice. */
#define RELEASE_CALLS(CALL)                                                                        \
    CALL(MUTEX, "pthread_mutex_unlock", RELEASE_LOCK)                                              \
    CALL(MUTEX_TO_WAIT, "unlock to wait", RELEASE_LOCK)                                            \
    CALL(MTX, "mtx_unlock", RELEASE_LOCK)                                                          \
    CALL(SPIN, "pthread_spin_unlock", RELEASE_LOCK)                                                \
    CALL(WRITER, "pthread_rwlock_unlock", RELEASE_LOCK)                                            \
    CALL(READER, "pthread_rwlock_unlock", RELEASE_SHARED_LOCK)                                     \
    CALL(INITIALIZER, "initialized", RELEASE_ALL)                                                  \
    CALL(COND_SIGNAL, "pthread_cond_signal", RELEASE_ONE)                                          \
    CALL(COND_BROADCAST, "pthread_cond_broadcast", RELEASE_ALL)                                    \
    CALL(CND_SIGNAL, "cnd_signal", RELEASE_ONE)                                                    \
    CALL(CND_BROADCAST, "cnd_broadcast", RELEASE_ALL)                                              \
    CALL(SEM_POST, "sem_post", RELEASE_ONE)

/* Each row also has the names of the call's subject and amount, or NULL where it has none. */
#define IO_CALLS(CALL)                                                                             \
    CALL(read, "fd", "size")            CALL(write, "fd", "size")                                  \
    CALL(pread, "fd", "size")           CALL(pwrite, "fd", "size")                                 \
    CALL(readv, "fd", "buffers")        CALL(writev, "fd", "buffers")                              \
    CALL(preadv, "fd", "buffers")       CALL(pwritev, "fd", "buffers")                             \
    CALL(preadv2, "fd", "buffers")      CALL(pwritev2, "fd", "buffers")                            \
    CALL(recv, "fd", "size")            CALL(send, "fd", "size")                                   \
    CALL(recvfrom, "fd", "size")        CALL(sendto, "fd", "size")                                 \
    CALL(recvmsg, "fd", NULL)           CALL(sendmsg, "fd", NULL)                                  \
    CALL(recvmmsg, "fd", "messages")    CALL(sendmmsg, "fd", "messages")                           \
    CALL(sendfile, "fd", "size")                                                                   \
    CALL(accept, "fd", NULL)            CALL(accept4, "fd", NULL)                                  \
    CALL(connect, "fd", NULL)                                                                      \
    CALL(fsync, "fd", NULL)             CALL(fdatasync, "fd", NULL)                                \
    CALL(poll, NULL, "descriptors")     CALL(ppoll, NULL, "descriptors")                           \
    CALL(select, NULL, "descriptors")   CALL(pselect, NULL, "descriptors")                         \
    CALL(epoll_wait, "fd", "events")    CALL(epoll_pwait, "fd", "events")                          \
    CALL(epoll_pwait2, "fd", "events")                                                             \
    CALL(sleep, NULL, "seconds")        CALL(usleep, NULL, "microseconds")                         \
    CALL(nanosleep, NULL, NULL)         CALL(clock_nanosleep, NULL, NULL)                          \
    CALL(thrd_sleep, NULL, NULL)        CALL(pause, NULL, NULL)                                    \
    CALL(wait, NULL, NULL)              CALL(wait3, NULL, NULL)                                    \
    CALL(waitpid, "pid", NULL)          CALL(wait4, "pid", NULL)                                   \
    CALL(waitid, "id", NULL)

#define WAIT_CONSTANT(name, ...) WAIT_IN_##name,
#define RELEASE_CONSTANT(name, ...) RELEASE_BY_##name,
#define IO_CONSTANT(name, ...) IO_##name,
enum wait_call { WAIT_CALLS(WAIT_CONSTANT) WAIT_CALL_COUNT };
enum release_call { RELEASE_CALLS(RELEASE_CONSTANT) RELEASE_CALL_COUNT };
enum io_call { IO_CALLS(IO_CONSTANT) IO_CALL_COUNT };
/* clang-format on */

/* The calls from this one on move no data: they poll, sleep or wait for a child. */
#define FIRST_IDLING_CALL IO_poll

/* The payload of EVENT_WAIT and of EVENT_RELEASE. The thread's stack follows it. */
struct object_payload {
    uint16_t call;  /* enum wait_call or enum release_call */
    uint16_t level; /* of a wait */
    uint32_t owner; /* the thread that is waited for, or 0 if the object does not say */
};

/* The payload of EVENT_IO, which fills one slot. */
struct __attribute__((packed)) io_payload {
    uint64_t amount;
    int32_t subject;
    uint16_t call;
};

/* The value of EVENT_UNBLOCK is a signed result above the level. A result is what an I/O call
 * returned, 0 for a wait that got what it waited for, a negative errno, or one of these. */
enum {
    RESULT_ABANDONED = -4096, /* the call was left by a cancellation, an exception or a jump */
    RESULT_NO_WAIT = -4097,   /* there turned out to be nothing to wait for */
};

static inline uint64_t unblock_value(unsigned level, int64_t result)
{
    return (uint64_t)result << 8 | level;
}

static inline unsigned unblock_level(uint64_t value)
{
    return (uint8_t)value;
}

static inline int64_t unblock_result(uint64_t value)
{
    return (int64_t)(value << 16) >> 24;
}

#endif
