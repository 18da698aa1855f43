// Runs code at every moment before and after main, and exits while a thread spins.
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>

#include "../expect.h"

extern "C" {
extern int early_total;

static volatile int is_spinning;

static void static_destructor()
{
    puts("static");
}

static void tls_destructor()
{
    puts("thread-local");
}

static void exit_handler()
{
    puts("atexit");
}

static void spin()
{
    is_spinning = 1;
}

static UNTRACED void *keep_spinning(void *)
{
    for (;;)
        spin();
}

static __attribute__((constructor)) void program_constructor()
{
    EXPECT(early_total == 1 && atexit(exit_handler) == 0);
}

static __attribute__((destructor)) void program_destructor() {}
}

namespace
{
template <void (*function)()> struct Farewell {
    int uses;
    UNTRACED_DESTRUCTOR ~Farewell()
    {
        function();
    }
};

Farewell<static_destructor> global;
thread_local Farewell<tls_destructor> local;

UNTRACED void *use_local(void *)
{
    local.uses = global.uses;
    return nullptr;
}
} // namespace

int main()
{
    pthread_t thread;

    EXPECT(errno == 0);
    use_local(nullptr);
    pthread_create(&thread, nullptr, use_local, nullptr);
    pthread_join(thread, nullptr);
    pthread_create(&thread, nullptr, keep_spinning, nullptr);
    while (!is_spinning)
        sched_yield();
    return 0;
}
