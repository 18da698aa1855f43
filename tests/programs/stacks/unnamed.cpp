// Threads with and without names, started in each way.
#include <initializer_list>
#include <pthread.h>
#include <thread>
#include <threads.h>

extern "C" {
__attribute__((noinline)) void *posix_worker(void *)
{
    return nullptr;
}

__attribute__((noinline)) int c11_worker(void *)
{
    return 0;
}

__attribute__((noinline)) void *names_itself(void *)
{
    pthread_setname_np(pthread_self(), "chosen");
    return nullptr;
}

__attribute__((noinline)) void standard_library_worker()
{
    asm volatile("");
}
}

int main()
{
    pthread_t thread;
    thrd_t c11_thread;

    for (auto start : {posix_worker, names_itself}) {
        pthread_create(&thread, nullptr, start, nullptr);
        pthread_join(thread, nullptr);
    }
    thrd_create(&c11_thread, c11_worker, nullptr);
    thrd_join(c11_thread, nullptr);
    std::thread(standard_library_worker).join();
}
