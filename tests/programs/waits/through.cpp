// Waits and allocates inside the C++ library and inside wrappers of its own.
#include <atomic>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "blocked.h"

#define APART __attribute__((noinline))

class Mutex
{
  public:
    APART void Lock()
    {
        mu_.lock();
    }
    APART void Unlock()
    {
        mu_.unlock();
    }

  private:
    std::mutex mu_;
};

static Mutex table_lock;
static std::once_flag once;
static std::atomic<pid_t> waiter;
static void *volatile kept;

// Returns once the new thread is blocked.
static std::thread start_waiter(void (*routine)())
{
    waiter = 0;
    std::thread thread([routine] {
        waiter = gettid();
        routine();
    });
    while (!waiter || !is_blocked(waiter))
        usleep(100);
    return thread;
}

#define USE_TABLE(name)                                                                            \
    APART void name()                                                                              \
    {                                                                                              \
        table_lock.Lock();                                                                         \
        table_lock.Unlock();                                                                       \
        kept = nullptr;                                                                            \
    }
USE_TABLE(get)
USE_TABLE(put)
USE_TABLE(compact)

APART void follow()
{
    std::call_once(once, [] {});
    kept = nullptr;
}

APART void lead()
{
    std::thread thread;
    std::call_once(once, [&] { thread = start_waiter(follow); });
    thread.join();
}

namespace core
{
APART void grow()
{
    std::vector<std::string> lines;
    while (lines.size() < 1000)
        lines.push_back(std::string(100, 'x'));
    kept = lines.data();
}
} // namespace core

APART void index_all()
{
    std::map<int, int> numbers;
    for (int i = 0; i < 700; i++)
        numbers[i] = i;
    kept = &numbers;
}

int main()
{
    for (auto use : {get, put, compact}) {
        table_lock.Lock();
        std::thread thread = start_waiter(use);
        table_lock.Unlock();
        thread.join();
    }
    lead();
    core::grow();
    index_all();
}
