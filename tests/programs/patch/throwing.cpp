/* Throws through a destructor and rethrows, so that each way into the unwinder is taken. */
#include <cstdio>
#include <stdexcept>

#include "choice.h"

struct guard {
    ~guard()
    {
        std::puts("unwound");
    }
};

AS_WRITTEN void fail()
{
    guard cleanup;
    throw std::runtime_error("failed");
}

AS_WRITTEN void pass_on()
{
    try {
        fail();
    } catch (...) {
        throw;
    }
    std::puts("not reached");
}

AS_WRITTEN void finish(const char *text)
{
    std::puts(text);
}

int main()
{
    try {
        pass_on();
    } catch (const std::exception &error) {
        finish(error.what());
    }
    return 0;
}
