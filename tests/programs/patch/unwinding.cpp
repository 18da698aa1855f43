// Unwinds from signal handlers that have interrupted patched functions, their stubs and the hooks.
//
//     unwinding backtraces|faults|cancellation|once
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <ucontext.h>
#include <unwind.h>

#include "../expect.h"

enum { BYTES_IN_HANDLER = 4321, ENOUGH_IN_STUBS = 30 };

static volatile int sink, interruptions, in_stubs;
static void *volatile outer_caller, *volatile block;
static bool is_traced;

extern "C" {
OUT_OF_LINE int leaf(int value)
{
    sink = value;
    return value + 1;
}

OUT_OF_LINE int tail_calls(int value)
{
    return value & 1 ? leaf(value) : sink;
}

OUT_OF_LINE int starts_with_call(int value)
{
    return tail_calls(value) + 2;
}

OUT_OF_LINE int switches(int value)
{
    static const void *const CASES[] = {&&first, &&second};

    goto *CASES[value & 1];
first:
    return sink + 3;
second:
    return sink * 5;
}

// The exit of each has room only for a hop. That of the first leads into padding. The second is far
// from any, so its hop leads into the middle of another function.
int hops_to_padding(int value), hops_to_host(int value);
#if defined(__x86_64__)
// clang-format off
#define BEGIN(name) ".type " name ", @function\n" name ": .cfi_startproc\n"
#define END(name) ".cfi_endproc\n .size " name ", . - " name "\n"
#define HOPPING(name) BEGIN(name)                                                                  \
    "mov $1, %edi\n push %rbx\n .cfi_adjust_cfa_offset 8\n call leaf\n"                            \
    "pop %rbx\n .cfi_adjust_cfa_offset -8\n ret\n" END(name)
#define HOST(name) BEGIN(name)                                                                     \
    "push %rax\n .cfi_adjust_cfa_offset 8\n .rept 40\n mov $1, %eax\n .endr\n"                \
    "pop %rcx\n .cfi_adjust_cfa_offset -8\n ret\n" END(name)
__asm__(".text\n .fill 16, 1, 0xcc\n"
        BEGIN("before") "ret\n" END("before") ".fill 16, 1, 0x90\n"
        HOPPING("hops_to_padding") HOST("first_host") HOPPING("hops_to_host") HOST("second_host"));
// clang-format on
#else
OUT_OF_LINE int hops_to_padding(int value)
{
    return leaf(value) + 3;
}

OUT_OF_LINE int hops_to_host(int value)
{
    return leaf(value) + 4;
}
#endif

OUT_OF_LINE int inner(int value)
{
    return starts_with_call(value) + switches(value) + hops_to_padding(value) + hops_to_host(value);
}
}

static _Unwind_Reason_Code look_for_caller(_Unwind_Context *context, void *found)
{
    *static_cast<bool *>(found) |= _Unwind_GetIP(context) == (uintptr_t)outer_caller;
    return _URC_NO_REASON;
}

static uintptr_t interrupted_address(const ucontext_t *context)
{
#if defined(__x86_64__)
    return context->uc_mcontext.gregs[REG_RIP];
#else
    return context->uc_mcontext.pc;
#endif
}

static volatile bool is_in_calls;

// Nothing else allocates, or is in the loader, while this may run.
static void take_backtraces(int, siginfo_t *, void *interrupted)
{
    auto *context = static_cast<ucontext_t *>(interrupted);
    const auto *address = (const unsigned char *)interrupted_address(context);
    bool has_found_caller = false;
    Dl_info module;

#if defined(__x86_64__)
    // A system call may block the trap, and so make it fatal.
    if (!is_in_calls || memcmp(address, "\x0f\x05", 2) == 0)
        context->uc_mcontext.gregs[REG_EFL] &= ~0x100;
#endif
    if (!is_in_calls)
        return;
    _Unwind_Backtrace(look_for_caller, &has_found_caller);
    EXPECT(has_found_caller);
    free(block = malloc(BYTES_IN_HANDLER));
    interruptions++;
    in_stubs += !dladdr(address, &module);
}

extern "C" OUT_OF_LINE void interrupted_calls()
{
    outer_caller = __builtin_return_address(0);
    is_in_calls = true;
#if defined(__x86_64__)
    __asm__ volatile("int3" : : : "memory");
#endif
    for (int i = 0; i < 2; i++)
        sink = inner(i);
    is_in_calls = false;
}

#if defined(__x86_64__)
static void step(int number, siginfo_t *info, void *interrupted)
{
    static_cast<ucontext_t *>(interrupted)->uc_mcontext.gregs[REG_EFL] |= 0x100;
    take_backtraces(number, info, interrupted);
}
#endif

static void handle(int number, void (*handler)(int, siginfo_t *, void *))
{
    struct sigaction action = {};

    action.sa_sigaction = handler;
    action.sa_flags = SA_SIGINFO | SA_NODEFER * (number == SIGSEGV);
    sigaction(number, &action, nullptr);
}

// x86-64 steps through every instruction. aarch64 has a timer instead.
static void backtraces()
{
#if defined(__x86_64__)
    handle(SIGTRAP, step);
#else
    const itimerval often = {{0, 2000}, {0, 2000}};
    handle(SIGALRM, take_backtraces);
    setitimer(ITIMER_REAL, &often, nullptr);
#endif
    do
        interrupted_calls();
    while (is_traced && in_stubs < ENOUGH_IN_STUBS);
    printf("%d\n", interruptions);
}

struct cleanup {
    ~cleanup()
    {
        interruptions++;
    }
};

// Its first instruction faults, and is the one that the patch moves.
extern "C" OUT_OF_LINE int load(const int *pointer)
{
    return pointer[0] * 1234567; // NOLINT(*NullDereference): the fault is the test
}

extern "C" OUT_OF_LINE int load_and_catch(const int *pointer)
{
    try {
        return pointer[0] * 7654321; // NOLINT(*NullDereference): the fault is the test
    } catch (int) {
        return -1;
    }
}

static void faults()
{
    const int *volatile nowhere = nullptr;

    handle(SIGSEGV, [](int number, siginfo_t *, void *) { throw number; });
    for (int i = 0; i < 100; i++) {
        EXPECT(load_and_catch(nowhere) == -1);
        try {
            const cleanup at_end;
            sink = load(nowhere);
        } catch (int number) {
            EXPECT(number == SIGSEGV && leaf(1) == 2);
        }
    }
    printf("%d\n", interruptions);
}

static void spin()
{
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, nullptr); // NOLINT(*-pos47-c,*-asynchronous)
    for (is_in_calls = true;;)
        sink = inner(sink);
}

static void *cancelled(void *)
{
    static void (*volatile const may_throw)() = spin;
    const cleanup at_end;

    may_throw();
    return nullptr;
}

static void cancellation()
{
    for (int i = 0; i < 100; i++) {
        pthread_t thread;
        is_in_calls = false;
        EXPECT(pthread_create(&thread, nullptr, cancelled, nullptr) == 0);
        while (!is_in_calls)
            usleep(50);
        EXPECT(pthread_cancel(thread) == 0 && pthread_join(thread, nullptr) == 0);
    }
    printf("%d\n", interruptions);
}

int main(int argc, char **argv)
{
    EXPECT(argc == 2);
    is_traced = getenv("FXTPROF_PATCH");
    if (strcmp(argv[1], "backtraces") == 0)
        backtraces();
    else if (strcmp(argv[1], "faults") == 0)
        faults();
    else if (strcmp(argv[1], "cancellation") == 0)
        cancellation();
    else
        sink = inner(1);
    return 0;
}
