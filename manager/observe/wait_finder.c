#include "manager/observe/wait_finder.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/futex.h>
#include <pthread.h>

#include "base/fatal_calls.h"
#include "manager/observe/blocked_stack.h"
#include "manager/observe/descriptor_name.h"
#include "manager/observe/system_calls.h"
#include "manager/util/locked.h"
#include "manager/util/procfs.h"
#include "manager/waits/futex_use.h"
#include "manager/waits/object_names.h"
#include "manager/waits/wakeups.h"
#include "support/library_code.h"
#include "symbolizer/objects.h"

/* How far from the system call the function that the program called may be. */
enum { MAX_LIBRARY_FRAMES = 8 };

enum { FUTEX_WORD, FUTEX_OPERATION, FUTEX_VALUE, FUTEX_TIMEOUT };

#define WAIT_ROW(name, kind) {#name, kind},

static const struct known_wait {
    const char *name;
    enum wait_kind kind;
} KNOWN_WAITS[] = {WAIT_CALLS(WAIT_ROW)};

struct wait_finder {
    struct recording *recording;
    struct symbol_registry *symbols;
    struct sample_unwinder *unwinder;
    bool warns;
    uint8_t stack[STACK_COPY_BYTES];
};

struct wait_finder *wait_finder_new(struct recording *recording, bool warns)
{
    struct wait_finder *finder = g_new0(struct wait_finder, 1);

    finder->recording = recording;
    finder->warns = warns;
    finder->symbols = recording_symbols(recording);
    finder->unwinder =
        sample_unwinder_new(finder->symbols, patch_plans_places(recording_patch_plans(recording)),
                            recording_diagnostics(recording));
    return finder;
}

void wait_finder_free(struct wait_finder *finder)
{
    sample_unwinder_free(finder->unwinder);
    g_free(finder);
}

void wait_finder_forget_code(struct wait_finder *finder, pid_t pid)
{
    code_maps_exit(sample_unwinder_maps(finder->unwinder), pid);
}

/* Returns the name of the function that was not inlined, or "". */
static const char *function_of(const struct wait_finder *finder, const struct stack *frame)
{
    LOCKED(&finder->symbols->lock);
    unsigned count;

    if (!frame->module)
        return "";
    const struct symbol *frames = symbol_file_frames(frame->module->file, frame->address, &count);
    return frames[count - 1].name;
}

/* glibc has several names for each function, such as __GI___pthread_mutex_lock. */
static const char *public_name(const char *name)
{
    name += g_str_has_prefix(name, "__GI_") ? strlen("__GI_") : 0;
    return name + strspn(name, "_");
}

static const struct known_wait *find_known_wait(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(KNOWN_WAITS); i++)
        if (KNOWN_WAITS[i].kind != WAIT_FUTEX &&
            strcmp(public_name(name), KNOWN_WAITS[i].name) == 0)
            return &KNOWN_WAITS[i];
    return NULL;
}

/* In a static program, only its name tells that a function is libc's. */
static bool is_in_libc(const struct stack *frame, const char *name, const char *call)
{
    static const char *const WRAPPERS[] = {"syscall", "sleep", "usleep",     "nanosleep", "wait",
                                           "waitpid", "recv",  "send",       "select",    "pselect",
                                           "open",    "pause", "sigsuspend", "sigwait",   NULL};

    return code_owner_of(name, NULL, frame->module ? frame->module->path : NULL) ==
               CODE_OF_SYSTEM ||
           g_str_has_prefix(name, "__") || strcmp(name, call) == 0 ||
           g_strv_contains(WRAPPERS, name);
}

/* A hooked wait's stack ends in the caller of libc, so this one is cut there too. */
static void find_caller(const struct wait_finder *finder, const struct stack *stack,
                        struct polled_wait *wait)
{
    /* Reading symbols would hold up the program, so it is done only where names are needed. */
    const bool needs_names = wait->address || !stack_is_in(stack, MODULE_C_LIBRARY);
    bool is_inside = true;

    wait->site.waiter = stack;
    for (int i = 0; stack && stack->caller && i < MAX_LIBRARY_FRAMES; i++, stack = stack->caller) {
        const char *name = needs_names ? function_of(finder, stack) : "";
        const struct known_wait *known = is_inside && wait->address ? find_known_wait(name) : NULL;
        if (known) {
            wait->site.function = known->name;
            wait->site.waiter = stack->caller;
            wait->awaits = awaited_in_function(known->kind, known->name);
            return;
        }
        is_inside = is_inside && stack->caller->module && is_in_libc(stack, name, wait->call);
        if (is_inside)
            wait->site.waiter = stack->caller;
    }
}

/* A module's variables follow its code. Returns NULL if the address is in none. */
static const char *name_variable(const struct wait_finder *finder, pid_t pid, uint64_t address)
{
    const struct code_region *code =
        code_maps_find_below(sample_unwinder_maps(finder->unwinder), pid, address);
    uint64_t in_file;

    if (!code || !code->file)
        return NULL;
    /* The mapping may begin or end outside the segment, but the difference holds regardless. */
    code_files_locate(sample_unwinder_files(finder->unwinder), code->file, pid, code->offset,
                      &in_file);
    if (!code->file->module || code->file->segments->len == 0)
        return NULL;
    LOCKED(&finder->symbols->lock);
    return symbol_file_variable(code->file->module->file, address - code->range.start + in_file);
}

static const char *name_futex(const struct wait_finder *finder, pid_t pid, uint64_t address)
{
    const char *variable = name_variable(finder, pid, address);
    g_autofree char *name =
        variable ? g_strdup(variable) : name_address(address, procfs_stack_top(pid));

    return wait_profile_name(wait_profile_of(finder->recording), name);
}

/* libc waits for the kernel to clear the thread's id, in a futex that is not private. */
static bool is_join(const struct blocked_thread *thread)
{
    if (thread->arguments[FUTEX_OPERATION] & FUTEX_PRIVATE_FLAG)
        return false;
    g_autofree char *name =
        procfs_read_thread(thread->pid, (pid_t)thread->arguments[FUTEX_VALUE], "comm");
    return name != NULL;
}

/* `stack` is the whole of it, and find_caller has been through it. */
static void explain_futex(const struct wait_finder *finder, const struct blocked_thread *thread,
                          const struct stack *stack, struct polled_wait *wait)
{
    if (((int)thread->arguments[FUTEX_OPERATION] & FUTEX_CMD_MASK) == FUTEX_LOCK_PI) {
        wait->awaits = AWAITS_LOCK;
        wait->owner_address = wait->address;
    } else if (g_str_has_prefix(wait->site.function, "pthread_mutex_")) {
        wait->owner_address = wait->address + offsetof(pthread_mutex_t, __data.__owner);
    } else if (is_join(thread)) {
        wait->site = (struct wait_site){"a thread's end", "pthread_join", wait->site.waiter};
        wait->owner_address = wait->address;
    } else if (wait->site.function == wait->call) {
        wait->awaits = wait_profile_judge_futex(
            finder->recording, stack, (uint32_t)thread->arguments[FUTEX_VALUE] == CONTENDED_MUTEX);
    }
    if (wait->awaits == AWAITS_CONDITION && thread->arguments[FUTEX_TIMEOUT])
        wait->awaits = AWAITS_CONDITION_OR_TIME;
    if (!wait->site.object)
        wait->site.object = name_futex(finder, thread->pid, wait->address);
}

pid_t wait_finder_owner(pid_t tid, const struct polled_wait *wait)
{
    uint32_t word = 0;

    if (wait->owner_address)
        blocked_thread_read_memory(&(struct blocked_thread){.tid = tid}, wait->owner_address, &word,
                                   sizeof word);
    return (pid_t)(word & FUTEX_TID_MASK);
}

static void note_refusal(const struct wait_finder *finder, pid_t pid, bool has_calls)
{
    g_autofree char *maps = procfs_read(pid, "maps");
    const char *cause =
        "a security module or a seccomp filter forbids reading them; in a container, add "
        "--cap-add SYS_PTRACE";

    if (has_calls && !MAY_CALL(process_vm_readv))
        cause = "a seccomp filter forbids process_vm_readv; allow it";
    else if (!maps)
        cause = "a process has changed its user, or is not dumpable; run as root";
    else if (procfs_yama_scope() > 0)
        cause = "Yama forbids reading them; set kernel.yama.ptrace_scope=0, or run as root";
    g_autofree char *text = g_strconcat(finder->warns ? DIAGNOSTIC_WARNING : "",
                                        "the stacks of blocked threads are missing: ", cause, NULL);
    recording_note(finder->recording, text, 0);
}

static const struct stack *unwind(struct wait_finder *finder, const struct blocked_thread *thread)
{
    if (thread->stack_error == EPERM || thread->stack_error == ENOSYS)
        note_refusal(finder, thread->pid, true);
    if (!code_maps_find(sample_unwinder_maps(finder->unwinder), thread->pid,
                        thread->state.registers[ADDRESS_REGISTER]))
        wait_finder_forget_code(finder, thread->pid);
    return blocked_stack_unwind(finder->unwinder, finder->symbols, thread);
}

static bool is_ours(const struct stack *stack)
{
    return stack && stack->function &&
           g_strcmp0(stack->function->symbol.name, PROFILE_OWN_FRAME) == 0;
}

uint64_t wait_finder_find(struct wait_finder *finder, pid_t pid, pid_t tid,
                          struct polled_wait *wait)
{
    static const char UNKNOWN_CALL[] = "a system call";
    struct blocked_thread thread;
    const int error = blocked_thread_read(&thread, pid, tid, finder->stack);

    if (error == EPERM || error == EACCES) {
        note_refusal(finder, pid, false);
        *wait = (struct polled_wait){
            {"the kernel", UNKNOWN_CALL}, UNKNOWN_CALL, .awaits = AWAITS_KERNEL};
        return clock_ns(CLOCK_MONOTONIC);
    }
    const struct stack *stack = error ? NULL : unwind(finder, &thread);
    if (error)
        return 0;

    const struct system_call call = system_call_of(thread.call);
    if (is_ours(stack)) {
        /* The hook of vfork makes the program's system call itself. */
        if (call.object != TARGET_CHILD_START)
            return 0;
        stack = stack->caller;
    }
    *wait = (struct polled_wait){{call.object, call.name},
                                 call.name,
                                 call.subject == SUBJECT_FUTEX ? thread.arguments[FUTEX_WORD] : 0,
                                 call.awaits};
    find_caller(finder, stack, wait);
    if (call.subject == SUBJECT_FUTEX)
        explain_futex(finder, &thread, stack, wait);
    else if (call.subject == SUBJECT_DESCRIPTOR)
        wait->site.object = descriptor_name(finder->recording, pid, tid, (int)thread.arguments[0]);
    wait->owner = wait_finder_owner(tid, wait);
    return thread.time;
}
