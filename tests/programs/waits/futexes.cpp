// Waits that end in a futex made through syscall(). Each function waits once, for its own thread.
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <future>
#include <latch>
#include <thread>

#include "known_wait.h"

static std::atomic<int> flag, word;
static std::latch latch(2);
static std::atomic<bool> has_begun;

template <typename Release> static std::jthread after_a_while(Release release)
{
    return std::jthread([release] {
        usleep(HOLD_MICROSECONDS);
        release();
    });
}

// Returns once the thread holds what `hold` takes.
static std::jthread holder(void (*hold)())
{
    has_begun = false;
    std::jthread thread(hold);
    while (!has_begun)
        usleep(100);
    return thread;
}

static void hold_for_a_while()
{
    has_begun = true;
    usleep(HOLD_MICROSECONDS);
}

static OUT_OF_LINE void on_promise()
{
    std::promise<void> promise;
    auto future = promise.get_future();
    auto thread = after_a_while([&] { promise.set_value(); });
    KNOWN_WAIT(future.get());
}

static OUT_OF_LINE void on_async()
{
    auto future = std::async(std::launch::async, [] { usleep(HOLD_MICROSECONDS); });
    KNOWN_WAIT(future.get());
}

static OUT_OF_LINE void on_atomic()
{
    flag = 2;
    auto thread = after_a_while([] {
        flag = 1;
        flag.notify_one();
    });
    KNOWN_WAIT(flag.wait(2));
}

static OUT_OF_LINE void on_latch()
{
    auto thread = after_a_while([] { latch.count_down(2); });
    KNOWN_WAIT(latch.wait());
}

static OUT_OF_LINE void on_static()
{
    static const int value = (hold_for_a_while(), 1);
    EXPECT(value == 1);
}

static OUT_OF_LINE void on_own_mutex()
{
    while (word.exchange(2) != 0)
        syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 2, nullptr);
}

static OUT_OF_LINE void hold_own()
{
    word = 1;
    hold_for_a_while();
    word = 0;
    syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, 1);
    has_begun = false;
}

static OUT_OF_LINE void on_priority()
{
    KNOWN_WAIT(EXPECT(syscall(SYS_futex, &word, FUTEX_LOCK_PI_PRIVATE, 0, nullptr) == 0));
}

static OUT_OF_LINE void hold_priority()
{
    word = gettid();
    hold_for_a_while();
    EXPECT(syscall(SYS_futex, &word, FUTEX_UNLOCK_PI_PRIVATE) == 0);
}

static OUT_OF_LINE void never_waits()
{
    word = 0;
    EXPECT(syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 1, nullptr) < 0 && errno == EAGAIN);
    EXPECT(syscall(SYS_futex, 8, FUTEX_WAIT_PRIVATE, 1, nullptr) < 0 && errno == EFAULT);
    EXPECT(syscall(SYS_futex, 8, FUTEX_LOCK_PI_PRIVATE, 0, nullptr) < 0 && errno == EFAULT);
    EXPECT(syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, 1) == 0 && errno == EFAULT);
}

int main()
{
    on_promise();
    on_async();
    on_atomic();
    on_latch();
    {
        auto thread = holder(on_static);
        KNOWN_WAIT_AS("on_static", on_static());
    }
    {
        auto thread = holder(hold_own);
        KNOWN_WAIT_AS("on_own_mutex", on_own_mutex());
    }
    {
        auto thread = holder(hold_priority);
        on_priority();
    }
    never_waits();
}
