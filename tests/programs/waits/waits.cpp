// The standard library's locks, a call_once that throws, and C11's threads.
#include <chrono>
#include <cstdio>
#include <mutex>
#include <shared_mutex>
#include <stdexcept>
#include <thread>
#include <threads.h>

namespace
{

constexpr std::chrono::milliseconds A_WHILE{20};

std::mutex plain;
std::shared_mutex shared;
std::once_flag flag;

template <typename Held, typename Wanted, typename Mutex> void contend(Mutex &mutex)
{
    Held held(mutex);
    std::thread waiter([&mutex] { Wanted wanted(mutex); });

    // glibc marks the first word of either lock when a thread is about to sleep on it.
    const auto *word = reinterpret_cast<const int *>(&mutex);
    const int before = __atomic_load_n(word, __ATOMIC_RELAXED);
    for (int i = 0; i < 50 && __atomic_load_n(word, __ATOMIC_RELAXED) == before; i++)
        std::this_thread::sleep_for(A_WHILE);
    held.unlock();
    waiter.join();
}

void throw_from_once()
{
    for (int attempt = 0; attempt < 6; attempt++) {
        try {
            std::call_once(flag, [attempt] {
                if (attempt < 5)
                    throw std::runtime_error("not yet");
            });
            std::puts("initialized");
        } catch (const std::runtime_error &error) {
            std::puts(error.what());
        }
    }
}

void join_c11_thread()
{
    thrd_t thread;
    int result = 0;

    if (thrd_create(
            &thread, [](void *) { return -7; }, nullptr) == thrd_success &&
        thrd_join(thread, &result) == thrd_success)
        std::printf("%d\n", result);
}

} // namespace

int main()
{
    throw_from_once();
    contend<std::unique_lock<std::mutex>, std::lock_guard<std::mutex>>(plain);
    contend<std::unique_lock<std::shared_mutex>, std::shared_lock<std::shared_mutex>>(shared);
    join_c11_thread();
}
