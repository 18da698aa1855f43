// Boost.Context: fibers that finish, that are unwound, and that move to another thread.
#include <boost/context/fiber.hpp>
#include <pthread.h>

#include "../expect.h"

using boost::context::fiber;

enum { FIBERS = 200 };

static int steps;

static void step()
{
    steps++;
}

struct guard {
    UNTRACED_DESTRUCTOR ~guard()
    {
        step();
    }
};

static void yield(fiber &caller)
{
    caller = std::move(caller).resume();
    step();
}

static fiber body(fiber &&caller)
{
    guard held;
    yield(caller);
    yield(caller);
    return std::move(caller);
}

static void *resume(void *argument)
{
    fiber &callee = *static_cast<fiber *>(argument);
    callee = std::move(callee).resume();
    step();
    return nullptr;
}

int main()
{
    for (int i = 0; i < FIBERS; i++) {
        fiber callee(body);
        pthread_t other;
        KEEPING_ERRNO(resume(&callee));
        EXPECT(pthread_create(&other, nullptr, resume, &callee) == 0);
        pthread_join(other, nullptr);
        if (i % 2)
            resume(&callee);
    }
    printf("%d steps\n", steps);
}
