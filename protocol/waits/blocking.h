/* The calls in which a thread may block, and the events that record them.
 *
 * Such a call is two events, so that a killed program shows who was stuck: EVENT_WAIT or EVENT_IO
 * before it, and EVENT_UNBLOCK after. A signal handler may block inside one, so each has a
 * level. */
#ifndef PROTOCOL_WAITS_BLOCKING_H
#define PROTOCOL_WAITS_BLOCKING_H

#include <stdbool.h>
#include <stdint.h>

enum { BLOCKING_LEVELS = 4 }; /* calls nested deeper are not recorded */

/* Kinds of object, by what ends a wait on them. */
enum wait_kind {
    WAIT_LOCK,        /* the latest release */
    WAIT_SHARED_LOCK, /* the latest release that was not a reader's */
    WAIT_SIGNAL,      /* a signal or post of its own */
    WAIT_BARRIER,     /* the arrival of the last thread */
    WAIT_THREAD,      /* the end of the thread */
    WAIT_FUTEX,       /* a wake of its own; only its caller tells whether it is a lock */
    WAIT_FILE_LOCK,   /* nothing that is recorded; the object is a descriptor */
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
    CALL(thrd_join, WAIT_THREAD)                                                                   \
    CALL(futex, WAIT_FUTEX)                                                                        \
    CALL(futex_lock_pi, WAIT_LOCK)                                                                 \
    CALL(flock, WAIT_FILE_LOCK)                                                                    \
    CALL(fcntl, WAIT_FILE_LOCK)                                                                    \
    CALL(lockf, WAIT_FILE_LOCK)                                                                    \
    CALL(omp_critical, WAIT_LOCK)                                                                  \
    CALL(omp_set_lock, WAIT_LOCK)                                                                  \
    CALL(omp_set_nest_lock, WAIT_LOCK)                                                             \
    CALL(omp_barrier, WAIT_BARRIER)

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
    CALL(SEM_POST, "sem_post", RELEASE_ONE)                                                        \
    CALL(FUTEX_WAKE_ONE, "futex wake", RELEASE_ONE)                                                \
    CALL(FUTEX_WAKE_MANY, "futex wake", RELEASE_ALL)                                               \
    CALL(FUTEX_UNLOCK, "futex_unlock_pi", RELEASE_LOCK)                                            \
    CALL(OMP_CRITICAL, "omp_critical end", RELEASE_LOCK)                                           \
    CALL(OMP_LOCK, "omp_unset_lock", RELEASE_LOCK)

enum io_kind {
    IO_READS,
    IO_WRITES,
    IO_COMPLETES, /* it waits for a peer or a disk, but moves no data */
    IO_ACCEPTS,
    IO_POLLS,
    IO_SLEEPS,
    IO_PAUSES,
    IO_REAPS,     /* it waits for a child */
};

/* Each row also has the names of the call's subject and amount, or NULL where it has none. */
#define IO_CALLS(CALL)                                                                             \
    CALL(read, READS, "fd", "size")               CALL(write, WRITES, "fd", "size")                \
    CALL(pread, READS, "fd", "size")              CALL(pwrite, WRITES, "fd", "size")               \
    CALL(readv, READS, "fd", "buffers")           CALL(writev, WRITES, "fd", "buffers")            \
    CALL(preadv, READS, "fd", "buffers")          CALL(pwritev, WRITES, "fd", "buffers")           \
    CALL(preadv2, READS, "fd", "buffers")         CALL(pwritev2, WRITES, "fd", "buffers")          \
    CALL(recv, READS, "fd", "size")               CALL(send, WRITES, "fd", "size")                 \
    CALL(recvfrom, READS, "fd", "size")           CALL(sendto, WRITES, "fd", "size")               \
    CALL(recvmsg, READS, "fd", NULL)              CALL(sendmsg, WRITES, "fd", NULL)                \
    CALL(recvmmsg, READS, "fd", "messages")       CALL(sendmmsg, WRITES, "fd", "messages")         \
    CALL(splice, READS, "fd", "size")             CALL(sendfile, WRITES, "fd", "size")             \
    CALL(copy_file_range, WRITES, "fd", "size")                                                    \
    CALL(connect, COMPLETES, "fd", NULL)                                                           \
    CALL(fsync, COMPLETES, "fd", NULL)            CALL(fdatasync, COMPLETES, "fd", NULL)           \
    CALL(accept, ACCEPTS, "fd", NULL)             CALL(accept4, ACCEPTS, "fd", NULL)               \
    CALL(poll, POLLS, NULL, "descriptors")        CALL(ppoll, POLLS, NULL, "descriptors")          \
    CALL(select, POLLS, NULL, "descriptors")      CALL(pselect, POLLS, NULL, "descriptors")        \
    CALL(epoll_wait, POLLS, "fd", "events")       CALL(epoll_pwait, POLLS, "fd", "events")         \
    CALL(epoll_pwait2, POLLS, "fd", "events")                                                      \
    CALL(sleep, SLEEPS, NULL, "seconds")          CALL(usleep, SLEEPS, NULL, "microseconds")       \
    CALL(nanosleep, SLEEPS, NULL, NULL)           CALL(clock_nanosleep, SLEEPS, NULL, NULL)        \
    CALL(thrd_sleep, SLEEPS, NULL, NULL)          CALL(pause, PAUSES, NULL, NULL)                  \
    CALL(wait, REAPS, NULL, NULL)                 CALL(wait3, REAPS, NULL, NULL)                   \
    CALL(waitpid, REAPS, "pid", NULL)             CALL(wait4, REAPS, "pid", NULL)                  \
    CALL(waitid, REAPS, "id", NULL)

#define WAIT_CONSTANT(name, ...) WAIT_IN_##name,
#define RELEASE_CONSTANT(name, ...) RELEASE_BY_##name,
#define IO_CONSTANT(name, ...) IO_##name,
enum wait_call { WAIT_CALLS(WAIT_CONSTANT) WAIT_CALL_COUNT };
enum release_call { RELEASE_CALLS(RELEASE_CONSTANT) RELEASE_CALL_COUNT };
enum io_call { IO_CALLS(IO_CONSTANT) IO_CALL_COUNT };
/* clang-format on */

static inline enum io_kind io_kind_of(enum io_call call)
{
#define IO_KIND(name, kind, ...) IO_##kind,
    static const uint8_t KINDS[] = {IO_CALLS(IO_KIND)};
#undef IO_KIND

    return KINDS[call];
}

/* Whether its target is what its descriptor leads to. */
static inline bool io_has_descriptor(enum io_call call)
{
    return io_kind_of(call) < IO_POLLS && call != IO_connect;
}

/* The object of libgomp's one critical section that has no name. */
enum { UNNAMED_CRITICAL_SECTION = 1 << 20 };

/* The payload of EVENT_WAIT and of EVENT_RELEASE. The thread's stack follows it. */
struct object_payload {
    uint16_t call;    /* enum wait_call or enum release_call */
    uint8_t level;    /* of a wait */
    uint8_t is_timed; /* of a futex */
    union {
        uint32_t owner;    /* the thread that is waited for, or 0 if the object does not say */
        uint32_t expected; /* the value for which a futex blocks */
    };
};

/* The payload of EVENT_IO. The thread's stack follows it. */
struct io_payload {
    uint64_t amount;
    int32_t subject;
    uint16_t call, level;
};

/* The payload of EVENT_TARGET: what a descriptor leads to. A thread says so before it first uses
 * the descriptor, and again after that has been closed or the thread has written a context. */
enum io_target_kind {
    TARGET_UNKNOWN,
    TARGET_PATH,  /* its link in /proc, without a terminator */
    TARGET_PEER,  /* a struct sockaddr */
    TARGET_LOCAL, /* the same, of a socket whose peer has no address */
};

enum { MAX_TARGET_BYTES = 1024, MAX_NAMED_DESCRIPTORS = 1 << 20 };

/* In place of a descriptor: the target is only for the call that the thread is in. */
enum { TARGET_OF_CALL = MAX_NAMED_DESCRIPTORS };

struct target_payload {
    uint64_t kind;
    char bytes[MAX_TARGET_BYTES]; /* only as many as there are */
};

/* The value of EVENT_UNBLOCK is a signed result above the level. A result is what an I/O call
 * returned, 0 for a wait that got what it waited for, a negative errno, or one of these. */
enum {
    RESULT_ABANDONED = -4096, /* the call was left by a cancellation, an exception or a jump */
    RESULT_NO_WAIT = -4097,   /* there turned out to be nothing to wait for */
    RESULT_IDLED = -4098,     /* after the barrier opened, the thread stayed to wait for work */
};

/* recvmmsg and sendmmsg return at most 1,024 messages. Their result has the bytes above that. */
enum { RESULT_MESSAGE_BITS = 11 };

static inline bool io_counts_messages(enum io_call call)
{
    return call == IO_recvmmsg || call == IO_sendmmsg;
}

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
