/* What a provider asks of the manager, through the mailboxes in the control area.
 *
 * This is the durable side of the protocol. Whatever must outlive the wrapping of a buffer
 * (processes, modules, names) is handed over at once, and the provider waits for the answer, so the
 * manager knows of each before any event that refers to it. Requests are rare and may sleep. */
#ifndef PROTOCOL_REQUESTS_H
#define PROTOCOL_REQUESTS_H

#include <limits.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

#include "protocol/events.h"
#include "protocol/fifo.h"

/* Each comment gives the request's body and, after a semicolon, its answer if it has one. */
enum request_kind {
    REQUEST_START,          /* struct start_request; struct start_answer */
    REQUEST_BUFFER,         /* none; struct buffer_grant */
    REQUEST_FORK,           /* struct fork_request; struct provider_grant */
    REQUEST_FORKED,         /* struct forked_request */
    REQUEST_EXEC,           /* struct image_request */
    REQUEST_EXEC_FAILED,    /* none */
    REQUEST_STDERR_CLOSING, /* none */
    REQUEST_MODULE_LOAD,    /* struct module_request, one after another */
    REQUEST_MODULE_UNLOAD,  /* the module's start, a uint64_t */
    REQUEST_MODULE_FIND,    /* an address in a page that the action table does not know */
    REQUEST_THREAD_NAME,    /* struct thread_name_request */
    REQUEST_LIVE_CALLS,     /* a return address, a uint64_t; a uint32_t number of calls */
    REQUEST_LABEL,          /* struct label_request; struct label_answer (see annotations.h) */
    REQUEST_CONTROL,        /* struct control_request */
    REQUEST_SLOW_SPAN,      /* struct slow_span; struct slow_span_answer */
    REQUEST_DIAGNOSTIC,     /* struct diagnostic_request */
    REQUEST_HOOK_SITES,     /* struct hook_sites_request; struct hook_sites_answer */
    REQUEST_PATCH_PLAN,     /* struct patch_request; struct plan_grant (see patch_plan.h) */
    REQUEST_PATCH_RESULT,   /* struct patch_result */
    REQUEST_PATCH_PERMIT,   /* struct patch_request */
    REQUEST_EXIT,           /* struct exit_request; struct exit_answer */
    REQUEST_KINDS,
};

enum { PROVIDER_NAME_BYTES = 100, MAX_BUILD_ID_BYTES = 64 };

/* Where in the session's shared memory a buffer lies. */
struct buffer_grant {
    uint32_t id;
    uint32_t subbuffer_slots;
    uint64_t offset;
};

struct provider_grant {
    uint32_t id;
    uint32_t reserved;
    struct buffer_grant first_buffer;
};

struct start_request {
    struct fifo_packet started;
    uint32_t pid, parent_pid; /* in its own pid namespace */
    uint32_t is_late;         /* it ran for a while before the session was there */
    char name[PROVIDER_NAME_BYTES + 1];
};

struct start_answer {
    uint32_t pid;     /* as the manager sees it */
    uint32_t ptracer; /* the process to name in PR_SET_PTRACER, or 0 */
};

enum image_link { IMAGE_HAS_NO_LINK, IMAGE_HAS_OUR_LINK, IMAGE_HAS_OTHER_LINK };
enum { IMAGE_PATH_BYTES = 256 };

/* A program that is about to be run, and what its environment holds. */
struct image_request {
    uint32_t has_preload;
    uint32_t link; /* enum image_link */
    char path[IMAGE_PATH_BYTES];
};

struct fork_request {
    uint32_t buffer_id, tid; /* of the forking thread */
    uint32_t has_image;      /* the child is spawned: it starts as that image */
    struct image_request image;
};

/* These stand in for the pid of a child that was not created, or whose pid libc does not reveal. */
enum { CHILD_FAILED = -1, CHILD_HAS_ENDED = INT32_MAX, CHILD_IS_NEWEST = INT32_MAX - 1 };

/* The parent reports each child, since the child may die before it can report itself. */
struct forked_request {
    uint32_t child_provider;
    int32_t pid; /* in the parent's pid namespace */
};

struct module_request {
    uint64_t start, end, bias;
    uint32_t is_executable;
    uint32_t build_id_size;
    uint8_t build_id[MAX_BUILD_ID_BYTES];
    char path[PATH_MAX]; /* empty for the executable; sent only as far as its terminator */
};

/* The distance from one of them to the next. */
static inline size_t module_request_size(size_t path_length)
{
    return (offsetof(struct module_request, path) + path_length + 8) / 8 * 8;
}

/* The last name of a thread that was renamed, and that could not record its end. */
struct thread_name_request {
    uint32_t tid, thread_serial;
    char name[THREAD_NAME_BYTES];
};

/* A message for the trace and the exit message. `lost` counts the things that it says are
 * missing. */
struct diagnostic_request {
    uint64_t lost;
    char text[200];
};

/* Starts a message which says that blocks may look leaked though they were freed. The rest gives
 * the reason. It is part of the stored format: see PROFILE_MISSED_FREES. */
#define DIAGNOSTIC_MISSED_FREES "frees may have been missed: "

struct exit_request {
    int32_t status;
    uint32_t can_print;   /* it still has the standard error that it started with */
    uint32_t is_confined; /* it is not exiting, but about to install a seccomp filter */
};

/* The session's root process gets this only once the trace is written. */
struct exit_answer {
    uint32_t session_ended; /* the manager is about to exit */
    char message[4000];     /* whole lines for the user */
};

/* A mailbox's state is its holder's thread id, shifted left by two, and one of these phases.
 *
 * link_request (libprofile/ipc/link.c) releases the request with MAILBOX_POSTED, and on_wake
 * (manager/shm/request_server.c) acquires it. There, reply releases the answer with
 * MAILBOX_ANSWERED, and link_request acquires it. Its MAILBOX_FREE pairs with the next
 * claim_mailbox. */
enum mailbox_phase { MAILBOX_FREE, MAILBOX_CLAIMED, MAILBOX_POSTED, MAILBOX_ANSWERED };
enum { MAILBOX_PHASE_BITS = 2, MAILBOX_PHASE_MASK = 3, MAILBOX_BODY_BYTES = PATH_MAX + 512 };

struct mailbox {
    _Atomic uint32_t state; /* also the futex on which the holder awaits the answer */
    uint32_t kind;
    uint32_t provider;
    int32_t size; /* of the request, then of the answer; negative for a refusal */
    char body[MAILBOX_BODY_BYTES];
};

static inline uint32_t mailbox_in_phase(uint32_t state, enum mailbox_phase phase)
{
    return (state & ~(uint32_t)MAILBOX_PHASE_MASK) | phase;
}

#endif
