#include "manager/session/requests.h"

#include <string.h>
#include <sys/wait.h>

#include "manager/heap/process_memory.h"
#include "manager/modules/module_files.h"
#include "manager/output/first_stderr.h"
#include "manager/processes/process_tree.h"
#include "manager/session/annotation_requests.h"
#include "manager/session/hook_service.h"
#include "manager/session/patch_service.h"
#include "manager/session/session.h"
#include "manager/session/triggers.h"
#include "manager/state/process_modules.h"
#include "protocol/annotations.h"
#include "protocol/hook_sites.h"

static void acknowledge(struct request *request)
{
    request_answer(request, NULL, 0);
}

static void serve_start(struct session *session, struct provider *provider, struct request *request)
{
    const struct start_request *start = (const void *)request->body;
    const uint32_t id = request->provider;

    if (start->started.request != FIFO_STARTED || start->started.data32 != FIFO_PROTOCOL_VERSION) {
        recording_note(session->recording,
                       "processes were not traced: their FIFO protocol is of an unknown version",
                       1);
        provider_table_end(session->providers, provider, STATUS_UNKNOWN);
        request_refuse(request);
        return;
    }
    process_watch_catch_up(session->providers->watch);
    if (!provider_table_find(session->providers, id)) {
        request_refuse(request);
    } else if (!process_tree_identify(session->providers, provider, start)) {
        provider_table_remove(session->providers, provider, STATUS_UNKNOWN);
        request_refuse(request);
    } else {
        if (provider->state == PROVIDER_EXPECTED)
            memcpy(provider->process->info->name, start->name, PROVIDER_NAME_BYTES);
        provider->is_late = start->is_late;
        if (start->is_late)
            recording_mark_partial(session->recording);
        if (session->providers->is_recording)
            recording_mark_used(session->recording);
        provider->state = PROVIDER_RUNNING;
        /* Its parent may have patched more since the grant. */
        actions_follow_muting(provider->process->actions);
        const struct start_answer answer = {
            (uint32_t)provider->pid,
            (uint32_t)wait_poller_ptracer(session->providers->poller, provider)};
        request_answer(request, &answer, sizeof answer);
    }
}

static void serve_buffer(struct session *session, struct provider *provider,
                         struct request *request)
{
    struct buffer_grant grant;

    if (provider_table_grant_buffer(session->providers, provider, &grant))
        request_answer(request, &grant, sizeof grant);
    else
        request_refuse(request);
}

static void serve_fork(struct session *session, struct provider *parent, struct request *request)
{
    struct provider_grant grant;

    if (process_tree_expect_child(session->providers, parent, (const void *)request->body, &grant))
        request_answer(request, &grant, sizeof grant);
    else
        request_refuse(request);
}

static void serve_forked(struct session *session, struct provider *parent, struct request *request)
{
    (void)parent;
    process_tree_confirm_child(session->providers, (const void *)request->body);
    acknowledge(request);
}

static void serve_exec(struct session *session, struct provider *provider, struct request *request)
{
    const bool has_failed = request->kind == REQUEST_EXEC_FAILED;

    if (!has_failed)
        process_scan_modules(provider->process, ANY_ADDRESS);
    resident_set_leaving(memory_of(provider->process)->resident, !has_failed);
    process_tree_await_exec(session->providers, provider,
                            has_failed ? NULL : (const void *)request->body);
    acknowledge(request);
}

static void serve_stderr_closing(struct session *session, struct provider *provider,
                                 struct request *request)
{
    if (provider->pid == session->root.pid && !session->on_exit_message && !session->settings.quiet)
        first_stderr_hold(session->first_stderr);
    acknowledge(request);
}

static void load_module(struct session *session, struct provider *provider,
                        const struct module_request *load)
{
    const struct fxt_bytes build_id = {load->build_id,
                                       MIN(load->build_id_size, MAX_BUILD_ID_BYTES)};
    struct module *module = module_of_process(recording_symbols(session->recording), provider->pid,
                                              load->path, build_id);

    if (load->is_executable)
        symbol_registry_mark_executable(recording_symbols(session->recording), module);
    process_load_module(provider->process,
                        &(struct mapping){load->start, load->end, load->bias, module});
}

static void serve_module_load(struct session *session, struct provider *provider,
                              struct request *request)
{
    for (size_t at = 0; at + offsetof(struct module_request, path) <= request->size;) {
        const char *entry = request->body + at;
        load_module(session, provider, (const void *)entry);
        at += module_request_size(strlen(entry + offsetof(struct module_request, path)));
    }
    acknowledge(request);
}

static void serve_module_unload(struct session *session, struct provider *provider,
                                struct request *request)
{
    (void)session;
    process_unload_module(provider->process, *(const uint64_t *)request->body);
    acknowledge(request);
    for (guint i = 0; i < provider->buffers->len; i++)
        buffer_reader_request_drain(provider_buffer(provider, i)->reader);
}

static void serve_module_find(struct session *session, struct provider *provider,
                              struct request *request)
{
    (void)session;
    const uint64_t address = *(const uint64_t *)request->body;

    process_scan_modules(provider->process, address);
    actions_mark_known(provider->process->actions, address);
    acknowledge(request);
}

static void serve_thread_name(struct session *session, struct provider *provider,
                              struct request *request)
{
    const struct thread_name_request *naming = (const void *)request->body;

    (void)session;
    process_threads_rename(provider->process->threads, naming->tid, naming->thread_serial,
                           naming->name);
    acknowledge(request);
}

static void serve_live_calls(struct session *session, struct provider *provider,
                             struct request *request)
{
    const uint64_t site = *(const uint64_t *)request->body;
    struct mapping mapping;
    uint32_t count = 0;

    if (address_space_find(provider->process->space, site, UINT64_MAX, &mapping))
        count = symbol_registry_live_calls(recording_symbols(session->recording), mapping.module,
                                           site - mapping.bias);
    request_answer(request, &count, sizeof count);
}

static void serve_note(struct session *session, struct provider *provider, struct request *request)
{
    const struct diagnostic_request *note = (const void *)request->body;

    (void)provider;
    recording_note(session->recording, note->text, note->lost);
    acknowledge(request);
}

static void answer_exit(struct request *request, const char *lines, bool session_ended)
{
    struct exit_answer answer = {session_ended};

    g_strlcpy(answer.message, lines, sizeof answer.message);
    request_answer(request, &answer, sizeof answer);
}

struct exiting_root {
    struct session *session;
    struct request *request;
};

static void send_root_exit_message(void *context, const char *lines, struct attend_result result)
{
    g_autofree struct exiting_root *root = context;
    const bool can_print = ((const struct exit_request *)root->request->body)->can_print;

    if (!can_print)
        first_stderr_print(root->session->first_stderr, lines);
    answer_exit(root->request, lines, result.session_ended);
}

/* Only the root process waits for the trace to be written, and not if a command is waiting for it
 * instead. */
static void serve_exit(struct session *session, struct provider *provider, struct request *request)
{
    const struct exit_request exit = *(const struct exit_request *)request->body;
    const bool is_root = provider->pid == session->root.pid && !session->root.has_ended;

    process_scan_modules(provider->process, ANY_ADDRESS);
    resident_set_leaving(memory_of(provider->process)->resident, true);
    provider->goes_on = exit.is_confined != 0;
    if (exit.is_confined)
        recording_note(session->recording,
                       "processes were traced only until they installed a seccomp filter", 1);
    if (is_root && !session->on_exit_message) {
        struct exiting_root root = {session, request};
        session->on_exit_message = send_root_exit_message;
        session->exit_message_context = g_memdup2(&root, sizeof root);
    } else {
        answer_exit(request, "", false);
    }
    session->root.has_ended |= is_root;
    provider_table_end(session->providers, provider, W_EXITCODE(exit.status & 0xff, 0));
    /* Descendants that are dead or untraced are no reason to call the trace incomplete. */
    if (is_root) {
        process_tree_update(session->providers);
        process_watch_catch_up(session->providers->watch);
    }
}

static const struct {
    void (*serve)(struct session *session, struct provider *provider, struct request *request);
    size_t least_size;
} SERVICES[REQUEST_KINDS] = {
    [REQUEST_START] = {serve_start, sizeof(struct start_request)},
    [REQUEST_BUFFER] = {serve_buffer, 0},
    [REQUEST_FORK] = {serve_fork, sizeof(struct fork_request)},
    [REQUEST_FORKED] = {serve_forked, sizeof(struct forked_request)},
    [REQUEST_EXEC] = {serve_exec, sizeof(struct image_request)},
    [REQUEST_EXEC_FAILED] = {serve_exec, 0},
    [REQUEST_STDERR_CLOSING] = {serve_stderr_closing, 0},
    [REQUEST_MODULE_LOAD] = {serve_module_load, offsetof(struct module_request, path)},
    [REQUEST_MODULE_UNLOAD] = {serve_module_unload, sizeof(uint64_t)},
    [REQUEST_MODULE_FIND] = {serve_module_find, sizeof(uint64_t)},
    [REQUEST_THREAD_NAME] = {serve_thread_name, sizeof(struct thread_name_request)},
    [REQUEST_LIVE_CALLS] = {serve_live_calls, sizeof(uint64_t)},
    [REQUEST_LABEL] = {serve_label, sizeof(struct label_request)},
    [REQUEST_CONTROL] = {serve_control, sizeof(struct control_request)},
    [REQUEST_SLOW_SPAN] = {serve_slow_span, sizeof(struct slow_span)},
    [REQUEST_DIAGNOSTIC] = {serve_note, sizeof(struct diagnostic_request)},
    [REQUEST_HOOK_SITES] = {serve_hook_sites, sizeof(struct hook_sites_request)},
    [REQUEST_PATCH_PLAN] = {serve_patch_plan, sizeof(struct patch_request)},
    [REQUEST_PATCH_RESULT] = {serve_patch_result, sizeof(struct patch_result)},
    [REQUEST_PATCH_PERMIT] = {serve_patch_permit, sizeof(struct patch_request)},
    [REQUEST_EXIT] = {serve_exit, sizeof(struct exit_request)},
};

void serve_request(void *context, struct request *request)
{
    struct session *session = context;
    struct provider *provider = provider_table_find(session->providers, request->provider);

    if (!provider || provider->state == PROVIDER_ENDED || request->kind >= REQUEST_KINDS ||
        request->size < SERVICES[request->kind].least_size) {
        request_refuse(request);
        return;
    }
    wait_poller_see_request(provider, request->state >> MAILBOX_PHASE_BITS, request->kind);
    SERVICES[request->kind].serve(session, provider, request);
    session_update(session);
}
