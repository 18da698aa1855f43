#include "libprofile/process/process.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "libprofile/ipc/link.h"
#include "libprofile/ipc/traced_process.h"
#include "libprofile/process/children.h"
#include "libprofile/process/detached.h"
#include "libprofile/process/environment.h"
#include "libprofile/process/join.h"
#include "libprofile/process/modules.h"
#include "libprofile/process/thread_writer.h"
#include "libprofile/process/timer_sampler.h"
#include "libprofile/process/vm_child.h"
#include "libprofile/process/writer_pool.h"
#include "libprofile/sys/clock.h"
#include "libprofile/sys/code_protection.h"
#include "libprofile/sys/memory.h"
#include "libprofile/sys/messages.h"
#include "libprofile/sys/real.h"
#include "libprofile/sys/relocation.h"
#include "libprofile/sys/side_stack.h"
#include "protocol/launch.h"
#include "protocol/line.h"
#include "protocol/public_tid.h"

static struct traced_process before_start = {.state = PROCESS_UNTRACED};
static struct traced_process *process = &before_start;

/* This survives a fork, so it tells a child its parent's provider id. */
static uint32_t latest_provider;

static int quick_exit_status;
static struct join_reply reply;
static bool has_joined_late; /* unlike `is_late`, it survives a fork */

struct traced_process *this_process(void)
{
    struct traced_process *child = vm_child_process();

    return child ? child : process;
}

bool process_register(struct traced_process *self, const struct provider_grant *grant)
{
    struct start_request request = {
        .started = {.request = FIFO_STARTED, .data32 = FIFO_PROTOCOL_VERSION},
        .pid = (uint32_t)KERNEL(getpid),
        .parent_pid = (uint32_t)KERNEL(getppid),
        .is_late = self->is_late,
    };
    struct line name = line_in(request.name, sizeof request.name);
    struct start_answer answer = {0};

    line_add(&name, program_invocation_short_name);
    if (link_request(grant->id, REQUEST_START, &request, sizeof request, &answer, sizeof answer) <
        0)
        return false;
    if (answer.ptracer)
        KERNEL(prctl, PR_SET_PTRACER, answer.ptracer);
    self->public_pid = answer.pid;
    self->provider = grant->id;
    self->pid = request.pid;
    return true;
}

static bool become_provider(const struct provider_grant *grant)
{
    if (!process_register(process, grant))
        return false;
    latest_provider = grant->id;
    (process->is_late ? writer_pool_restart : writer_pool_start)(&grant->first_buffer);
    atomic_store(&process->state, PROCESS_TRACED);
    if (!process->is_late)
        child_record_start();
    timer_sampler_start(reply.timer_period_ns, process->is_late);
    return true;
}

static void after_quick_exit_handlers(void)
{
    process_exit(quick_exit_status);
}

static void at_exit(int status, void *unused)
{
    (void)unused;
    process_exit(status);
}

static void join_late(void)
{
    has_joined_late = true;
    struct control *control = join_again(&reply);

    if (!control)
        return;
    tick_source = (enum tick_source)reply.tick_source;
    *process = (struct traced_process){.state = PROCESS_UNTRACED, .is_late = true};
    link_open(control);
    if (become_provider(&reply.provider))
        modules_publish_all();
}

static void join(void)
{
    struct traced_process *wiped = private_memory_wiped_on_fork(sizeof *wiped);
    struct control *control = wiped ? join_session(&reply, &wiped->supervisor) : NULL;

    if (!wiped || (!control && !join_is_by_name()))
        return;
    clock_start((enum tick_source)reply.tick_source);
    wiped->state = PROCESS_UNTRACED;
    process = wiped;
    if (control) {
        link_open(control);
        if (become_provider(&reply.provider))
            modules_publish_changes();
    }
    if (join_is_by_name())
        detached_start(join_late);
    /* Registered before the loader's own handler, so it runs after every destructor. */
    on_exit(at_exit, NULL);
    at_quick_exit(after_quick_exit_handlers);
}

void process_start(void)
{
    static atomic_bool started;

    if (!environ || atomic_exchange(&started, true))
        return;
    int saved_errno = errno;
    real_look_up_all();
    /* A set-user-id program must take no configuration from its caller's environment. A link that
     * is switched off may mean that a seccomp filter is in force. */
    const char *link = environment_link();
    if (getauxval(AT_SECURE) || (link && strcmp(link, LINK_OFF) == 0)) {
        kernel_close();
    } else {
        messages_start();
        if (join_is_permitted())
            join();
        else
            kernel_close();
    }
    errno = saved_errno;
}

static void become_provider_after_fork(void *unused)
{
    (void)unused;
    enum tracing_state state = PROCESS_JUST_FORKED;
    struct provider_grant grant;

    if (atomic_compare_exchange_strong(&process->state, &state, PROCESS_UNTRACED)) {
        code_restore_protection();
        if (child_claim_grant(latest_provider, &grant))
            become_provider(&grant);
    }
}

void process_restart_in_child(void)
{
    /* An emulator may not have wiped it. */
    *process = (struct traced_process){.state = PROCESS_JUST_FORKED};
    side_stack_run(become_provider_after_fork, NULL);
}

bool process_is_traced(void)
{
    ensure_relocated();
    const struct traced_process *self = this_process();

    if (UNLIKELY(atomic_load(&self->state) == PROCESS_JUST_FORKED))
        side_stack_run(become_provider_after_fork, NULL);
    return traced_process_is_live(self);
}

bool process_may_be_patched(void)
{
    return reply.patches && !has_joined_late && process_is_traced();
}

uint32_t process_thread_to_patch(void)
{
    return call_is_fatal(CALL_TO_PATCH_CODE) ? 0 : (uint32_t)KERNEL(gettid);
}

uint32_t process_provider(void)
{
    return this_process()->provider;
}

uint32_t process_public_tid(uint32_t tid)
{
    const struct traced_process *self = this_process();

    return public_tid(self->provider, self->pid, self->public_pid, tid);
}

int provider_request(uint32_t provider, enum request_kind kind, const void *body, size_t size,
                     void *answer, size_t answer_capacity)
{
    const uint64_t began = monotonic_now();
    const int result = link_request(provider, kind, body, size, answer, answer_capacity);
    struct thread_buffer *buffer = this_writer->buffer;

    if (buffer)
        atomic_fetch_add_explicit(&buffer->request_ns, monotonic_now() - began,
                                  memory_order_relaxed);
    return result;
}

int process_request(enum request_kind kind, const void *body, size_t size, void *answer,
                    size_t answer_capacity)
{
    return process_is_traced()
               ? provider_request(process_provider(), kind, body, size, answer, answer_capacity)
               : -1;
}

void process_add_diagnostic(const char *text, uint64_t lost)
{
    struct diagnostic_request request = {.lost = lost};
    struct line line = line_in(request.text, sizeof request.text);

    line_add(&line, text);
    /* This bypasses process_request, since a message may come before the process counts as
     * traced. */
    if (process_is_traced() || process_provider())
        link_request(process_provider(), REQUEST_DIAGNOSTIC, &request, sizeof request, NULL, 0);
}

void process_resume_after_exec(void)
{
    /* The manager refuses if it has taken this image for gone. */
    if (process_is_traced() && process_request(REQUEST_EXEC_FAILED, NULL, 0, NULL, 0) < 0)
        atomic_store(&this_process()->state, PROCESS_UNTRACED);
}

static void leave_session(struct traced_process *self, int status, bool is_confined)
{
    static struct exit_answer answer;
    enum tracing_state state = PROCESS_TRACED;

    if (!atomic_compare_exchange_strong(&self->state, &state, PROCESS_UNTRACED))
        return;
    writer_abandon_interrupted_event();
    struct exit_request request = {status, messages_can_print(), is_confined};
    if (link_request(self->provider, REQUEST_EXIT, &request, sizeof request, &answer,
                     sizeof answer) != sizeof answer)
        return;
    answer.message[sizeof answer.message - 1] = '\0';
    message_print(answer.message);
    if (answer.session_ended && self->supervisor)
        launch_reap(self->supervisor);
}

void process_exit(int status)
{
    /* A child that shares our memory, from a clone that no hook saw, has another pid. */
    if (process_is_traced() && this_process()->pid == KERNEL(getpid)) {
        timer_sampler_stop();
        leave_session(this_process(), status, false);
    }
}

void process_expect_quick_exit(int status)
{
    quick_exit_status = status;
}

void process_confine(void)
{
    /* The filter may forbid the return from a signal handler. */
    timer_sampler_stop();
    /* A VM child ends its parent's tracing too, since kernel_close affects both. */
    if (process_is_traced()) {
        leave_session(this_process(), 0, true);
        leave_session(process, 0, true);
    }
    detached_cancel();
    link_close();
    if (this_writer->buffer)
        atomic_store(&this_writer->buffer->hook_mode, HOOK_MODE_STALE);
    kernel_close();
}
