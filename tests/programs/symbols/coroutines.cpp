/* usage: coroutines COUNT
 * A member coroutine is resumed once. With -DTRANSFER, a task also awaits another COUNT times, by
 * symmetric transfer. */
#include <coroutine>
#include <cstdlib>

struct job {
    struct promise_type {
        job get_return_object()
        {
            return {std::coroutine_handle<promise_type>::from_promise(*this)};
        }
        std::suspend_always initial_suspend()
        {
            return {};
        }
        std::suspend_always final_suspend() noexcept
        {
            return {};
        }
        void return_void() {}
        void unhandled_exception() {}
    };
    std::coroutine_handle<> handle;
};

__attribute__((noinline)) void step()
{
    asm("");
}

struct shop {
    __attribute__((noinline)) job work(int) const
    {
        step();
        co_return;
    }
};

#ifdef TRANSFER
struct task {
    struct promise_type {
        std::coroutine_handle<> waiter = std::noop_coroutine();
        struct wake_waiter {
            bool await_ready() noexcept
            {
                return false;
            }
            std::coroutine_handle<> await_suspend(std::coroutine_handle<promise_type> self) noexcept
            {
                return self.promise().waiter;
            }
            void await_resume() noexcept {}
        };
        task get_return_object()
        {
            return {std::coroutine_handle<promise_type>::from_promise(*this)};
        }
        std::suspend_always initial_suspend()
        {
            return {};
        }
        wake_waiter final_suspend() noexcept
        {
            return {};
        }
        void return_void() {}
        void unhandled_exception() {}
    };
    std::coroutine_handle<promise_type> handle;
    bool await_ready()
    {
        return false;
    }
    std::coroutine_handle<> await_suspend(std::coroutine_handle<> waiter)
    {
        handle.promise().waiter = waiter;
        return handle;
    }
    void await_resume()
    {
        handle.destroy();
    }
};

__attribute__((noinline)) task child()
{
    step();
    co_return;
}

__attribute__((noinline)) task parent(long count)
{
    for (long i = 0; i < count; i++)
        co_await child();
}
#endif

int main([[maybe_unused]] int argc, [[maybe_unused]] char **argv)
{
    void *volatile frame = shop().work(1).handle.address();
    std::coroutine_handle<>::from_address(frame).resume();
    std::coroutine_handle<>::from_address(frame).destroy();
#ifdef TRANSFER
    parent(std::atol(argv[1])).handle.resume();
    if (argc > 2)
        std::_Exit(0);
#endif
    return 0;
}
