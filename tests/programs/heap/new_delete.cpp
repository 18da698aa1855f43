// C++'s operators. Built as a shared library, it is a plug-in for plugin_host.c.
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <new>

#define SEPARATE extern "C" __attribute__((noinline))

namespace
{
struct alignas(256) Wide {
    char bytes[256];
};

struct Plain {
    char bytes[100];
};

void *volatile kept;
volatile std::size_t too_much = PTRDIFF_MAX / 2;
int handled;

template <typename T> T *seen(T *block)
{
    kept = block;
    return block;
}
} // namespace

SEPARATE void balanced()
{
    delete seen(new Plain);
    delete[] seen(new Plain[10]);
    delete seen(new (std::nothrow) Plain);
    delete seen(new Wide);
    delete[] seen(new (std::nothrow) Wide[2]);
}

SEPARATE void refused()
{
    std::set_new_handler([] {
        handled++;
        std::set_new_handler(nullptr);
    });
    try {
        kept = new char[too_much];
    } catch (const std::bad_alloc &) {
        std::printf("bad_alloc after %d handler\n", handled);
    }
    std::printf("%p\n", static_cast<void *>(seen(new (std::nothrow) char[too_much])));
}

SEPARATE void leaky()
{
    kept = new Plain[3];
    kept = new Wide;
}

int main()
{
    balanced();
    if (!std::getenv("NO_REFUSAL"))
        refused();
    leaky();
    return 0;
}
