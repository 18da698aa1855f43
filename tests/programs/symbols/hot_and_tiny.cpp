// Hot functions with names that are awkward for gcc's exclusion list.
#include <vector>

static volatile long sink;

#define NOINLINE __attribute__((noinline))

// clang-format off
namespace shop {
NOINLINE void tick(int) { sink = 1; }
template <typename T> NOINLINE void scale(T) { sink = 2; }
template <typename T> struct box {
    NOINLINE void peek() const { sink = 3; }
    NOINLINE void operator<<(int) { sink = 4; }
};
}
namespace {
NOINLINE void hidden() { sink = 5; }
}

// Hot, but their names are part of others: one that is called once, and one that is never called.
NOINLINE void get() { sink = 6; }
NOINLINE void get_config() { sink = 7; }
NOINLINE void put() { sink = 8; }
NOINLINE void put_error() { sink = 9; }
// clang-format on

int main()
{
    std::vector<long> values(1);
    shop::box<long> box;
    get_config();
    for (int i = 0; i < 20000; i++) {
        shop::tick(i);
        shop::scale(values[0]);
        box.peek();
        box << i;
        hidden();
        get();
        put();
    }
}
