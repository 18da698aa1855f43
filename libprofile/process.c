#include "libprofile/process.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "libprofile/clock.h"
#include "libprofile/join.h"
#include "libprofile/link.h"
#include "libprofile/memory.h"
#include "libprofile/messages.h"
#include "libprofile/modules.h"
#include "libprofile/real.h"
#include "libprofile/recorder_pool.h"
#include "libprofile/signals.h"
#include "protocol/launch.h"
#include "protocol/line.h"

enum process_state { PROCESS_JUST_FORKED, PROCESS_UNTRACED, PROCESS_TRACED };

/* Lives in memory that a fork wipes, which is how a child learns that it is one. */
struct process {
    _Atomic enum process_state state;
    uint32_t provider;
    long pid;
    int keeper; /* our child, or 0 */
};

static struct process before_start = {.state = PROCESS_UNTRACED};
static struct process *process = &before_start;

/* These survive a fork: what a child knows of its parent. */
static uint32_t latest_provider;
static _Thread_local struct provider_grant childs_grant;

static bool start_providing(const struct provider_grant *grant)
{
    struct start_request request = {
        .started = {.request = FIFO_STARTED, .data32 = FIFO_PROTOCOL_VERSION},
        .pid = (uint32_t)KERNEL(getpid),
    };
    struct line name = line_in(request.name, sizeof request.name);

    line_add(&name, program_invocation_short_name);
    if (link_request(grant->id, REQUEST_START, &request, sizeof request, NULL, 0) < 0) {
        link_lose("the manager refused this process");
        return false;
    }
    process->provider = latest_provider = grant->id;
    process->pid = request.pid;
    recorder_pool_start(&grant->first_lane);
    atomic_store(&process->state, PROCESS_TRACED);
    return true;
}

static void at_exit(int status, void *unused)
{
    (void)unused;
    process_exit(status);
}

static void join(void)
{
    static struct welcome welcome;
    struct process *wiped = private_memory_wiped_on_fork(sizeof *wiped);
    struct control *control = wiped ? join_session(&welcome, &wiped->keeper) : NULL;

    if (!control)
        return;
    clock_start((enum tick_source)welcome.tick_source);
    link_open(control);
    wiped->state = PROCESS_UNTRACED;
    process = wiped;
    if (!start_providing(&welcome.provider))
        return;
    modules_publish_changes();
    /* Registered before the loader's own handler, so it runs after every destructor. */
    on_exit(at_exit, NULL);
}

void process_start(void)
{
    static atomic_bool started;

    if (!environ || atomic_exchange(&started, true))
        return;
    int saved_errno = errno;
    real_look_up_all();
    /* A set-user-id program takes no orders from its caller's environment. */
    if (!getauxval(AT_SECURE)) {
        messages_start();
        join();
    }
    errno = saved_errno;
}

static bool request_childs_grant(uint32_t parent)
{
    uint32_t lane_id = recorder_lane_id();

    if (link_request(parent, REQUEST_FORK, &lane_id, sizeof lane_id, &childs_grant,
                     sizeof childs_grant) == sizeof childs_grant)
        return true;
    childs_grant.id = 0;
    return false;
}

static void become_provider_after_fork(void)
{
    uint64_t mask = signals_block();
    enum process_state state = PROCESS_JUST_FORKED;

    if (atomic_compare_exchange_strong(&process->state, &state, PROCESS_UNTRACED) &&
        (childs_grant.id || request_childs_grant(latest_provider)))
        start_providing(&childs_grant);
    childs_grant.id = 0;
    signals_restore(mask);
}

bool process_is_traced(void)
{
    if (UNLIKELY(atomic_load(&process->state) == PROCESS_JUST_FORKED))
        become_provider_after_fork();
    return atomic_load(&process->state) == PROCESS_TRACED && link_is_up();
}

int process_request(enum request_kind kind, const void *body, size_t size, void *answer,
                    size_t answer_room)
{
    if (!process_is_traced())
        return -1;
    return link_request(process->provider, kind, body, size, answer, answer_room);
}

void process_note(const char *text, uint64_t lost)
{
    struct note_request request = {.lost = lost};
    struct line line = line_in(request.text, sizeof request.text);

    line_add(&line, text);
    process_request(REQUEST_NOTE, &request, sizeof request, NULL, 0);
}

void process_before_fork(void)
{
    if (process_is_traced())
        request_childs_grant(process->provider);
}

void process_after_fork(long pid)
{
    if (!childs_grant.id)
        return;
    if (pid == 0) {
        /* An emulator may not have wiped it. */
        *process = (struct process){.state = PROCESS_JUST_FORKED};
        become_provider_after_fork();
        return;
    }
    struct forked_request request = {childs_grant.id, (int32_t)pid};
    childs_grant.id = 0;
    process_request(REQUEST_FORKED, &request, sizeof request, NULL, 0);
}

void process_exit(int status)
{
    static struct exit_answer answer;
    enum process_state state = PROCESS_TRACED;

    /* A child of vfork shares its parent's memory, but not its pid. */
    if (!process_is_traced() || process->pid != KERNEL(getpid) ||
        !atomic_compare_exchange_strong(&process->state, &state, PROCESS_UNTRACED))
        return;
    recorder_abandon_interrupted_event();
    struct exit_request request = {status, messages_can_print()};
    if (link_request(process->provider, REQUEST_EXIT, &request, sizeof request, &answer,
                     sizeof answer) != sizeof answer)
        return;
    answer.message[sizeof answer.message - 1] = '\0';
    message_print(answer.message);
    if (answer.session_ended && process->keeper)
        launch_reap(process->keeper);
}
