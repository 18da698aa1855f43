/* The libFuzzer target for the request channel. The input is a script of requests, which go through
 * a real mailbox to a real session. Whatever they hold, each must be answered or refused, and the
 * session must end with a trace that reads back without a problem. Between them come a client's
 * requests for the recent profile, which must read back too.
 *
 * The manager watches the pids and opens the paths that it is given. So those alone are not fuzzed
 * freely: they name this process, its own files, or nothing. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "analysis/profile/profile_store.h"
#include "manager/output/recent_profile.h"
#include "manager/session/requests.h"
#include "manager/session/session.h"
#include "protocol/annotations.h"
#include "tests/fuzz/script.h"

/* No kernel gives out a pid this high. */
enum { NO_SUCH_PID = 1 << 23, MAX_REQUESTS = 64, MAX_BODY_WORDS = 48 };

static const char TRACE[] = "requests.fxt";

/* A small library to load as a module. */
static Dl_info library;

static uint64_t take_word(struct script *script)
{
    const uint64_t choice = take(script, 1);

    if (choice < 0x80)
        return choice % 8 | (choice / 8 % 4) << 32;
    if (choice < 0xc0)
        return (uint64_t)library.dli_fbase + choice % 32 * 0x1000;
    return choice < 0xc8 ? -(choice % 8) : take(script, choice % 8 + 1);
}

static int32_t take_pid(struct script *script)
{
    const int32_t pids[] = {getpid(),     NO_SUCH_PID,     NO_SUCH_PID + 1, 0,
                            CHILD_FAILED, CHILD_HAS_ENDED, CHILD_IS_NEWEST, INT32_MIN};

    return pids[take(script, 1) % G_N_ELEMENTS(pids)];
}

/* The last choice fills the field, and leaves it without a terminator. */
static void take_path(struct script *script, char *path, size_t size)
{
    const char *const paths[] = {library.dli_fname, "./missing", "./", TRACE, "./\xff\n", NULL};
    const char *chosen = paths[take(script, 1) % G_N_ELEMENTS(paths)];

    if (chosen)
        strncpy(path, chosen, size - 1); /* the zeroes matter, since another path may follow */
    else
        memset(path, 'x', size);
}

static void confine_body(struct script *script, enum request_kind kind, void *body)
{
    if (kind == REQUEST_START) {
        struct start_request *start = body;
        start->pid = (uint32_t)take_pid(script);
        if (take(script, 1) < 0xf0)
            start->started = (struct fifo_packet){FIFO_STARTED, .data32 = FIFO_PROTOCOL_VERSION};
    } else if (kind == REQUEST_FORKED) {
        ((struct forked_request *)body)->pid = take_pid(script);
    } else if (kind == REQUEST_FORK) {
        take_path(script, ((struct fork_request *)body)->image.path, IMAGE_PATH_BYTES);
    } else if (kind == REQUEST_EXEC) {
        take_path(script, ((struct image_request *)body)->path, IMAGE_PATH_BYTES);
    } else if (kind == REQUEST_MODULE_LOAD) {
        take_path(script, ((struct module_request *)body)->path, PATH_MAX);
    }
}

static void make_request(struct script *script, struct session *session)
{
    struct control *control = arena_control(session->arena);
    struct mailbox *mailbox = &control->mailboxes[take(script, 1) % MAILBOXES];
    uint64_t body[MAILBOX_BODY_BYTES / sizeof(uint64_t)] = {0};

    mailbox->kind = (uint32_t)take(script, 1) % (REQUEST_KINDS + 1);
    mailbox->provider = (uint32_t)take(script, 1) % 6;
    mailbox->size = take(script, 1) < 0xe0 ? MAILBOX_BODY_BYTES : (int32_t)take_word(script);
    for (size_t i = 0, count = take(script, 1) % MAX_BODY_WORDS; i < count; i++)
        body[i] = take_word(script);
    confine_body(script, mailbox->kind, body);
    memcpy(mailbox->body, body, sizeof body);
    mailbox->state = MAILBOX_POSTED;
    ring_doorbell(&control->request_doorbell);
    while (mailbox->state == MAILBOX_POSTED)
        g_main_context_iteration(NULL, true);
    g_assert(mailbox->state == MAILBOX_ANSWERED && mailbox->size <= MAILBOX_BODY_BYTES);
    mailbox->state = MAILBOX_FREE;
}

static void read_recent(struct recent_profile *recent, struct session *session)
{
    struct profile *profile = recent_profile_read(recent, session->providers);
    g_autoptr(GByteArray) bytes = profile_encode(profile);
    struct profile *decoded = profile_decode(bytes, NULL);

    g_assert(decoded);
    profile_free(decoded);
    profile_free(profile);
}

static void choose_settings(uint64_t options)
{
    static const char *const MODES[] = {"streaming", "circular", "oneshot", "streaming"};

    g_setenv("FXTPROF_MODE", MODES[options % 4], true);
    g_setenv("FXTPROF_BUDGET", options & 4 ? "all" : options & 8 ? "16" : "4096", true);
    g_setenv("FXTPROF_START", options & 16 ? "paused" : "now", true);
    g_setenv("FXTPROF_EXCLUDE", options & 32 ? "inflate*" : "", true);
    g_setenv("FXTPROF_TRIGGER", options & 64 ? "*>1us" : "", true);
    g_setenv("FXTPROF_MAX_SNAPSHOTS", options == 0xff || options == 0x41 ? "1" : "0", true);
    g_setenv("FXTPROF_CATEGORIES", "-sched", true);
    g_setenv("FXTPROF_BUFFER", "64KiB", true);
    g_setenv("FXTPROF_QUIET", "1", true);
    g_setenv("FXTPROF_OUTPUT", TRACE, true);
}

static void on_beat(void *session)
{
    session_update(session);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct script script = {data, data + size};
    struct provider_grant grant;

    dladdr((void *)inflate, &library);
    choose_settings(take(&script, 1));
    struct session *session =
        session_new(&(struct session_link){0}, getpid(), (char *[]){"fuzz", NULL});
    g_assert(session->providers);
    struct request_server *server =
        request_server_new(arena_control(session->arena), serve_request, on_beat, session);
    provider_table_assign_pid(session->providers,
                              provider_table_admit(session->providers, getpid(), &grant), getpid());
    session->root.has_joined = true;

    struct recent_profile *recent = recent_profile_new();
    for (int i = 0; i < MAX_REQUESTS && script.next < script.end && !session->has_ended; i++) {
        if (take(&script, 1) % 4 == 0)
            read_recent(recent, session);
        make_request(&script, session);
    }
    recent_profile_free(recent);
    if (!session->has_ended)
        controller_terminate(session);
    for (session_update(session); !session->has_ended; session_update(session))
        g_main_context_iteration(NULL, true);
    request_server_free(server);
    session_free(session);
    assert_trace_is_whole(TRACE);
    unlink(TRACE);
    return 0;
}
