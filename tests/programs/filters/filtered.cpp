// A few known calls. With an argument, it makes them once for each line of its input.
#include <csetjmp>
#include <cstdio>

static std::jmp_buf escape;

void leaf() {}

namespace box
{
template <typename A, typename B> void wrap(A, B)
{
    leaf();
}
} // namespace box

void descend(int levels)
{
    if (levels == 0)
        std::longjmp(escape, 1);
    descend(levels - 1);
}

void request()
{
    if (!setjmp(escape))
        descend(2);
    box::wrap(1, 'c');
}

int main(int argc, char **)
{
    if (argc == 1) {
        request();
        leaf();
    }
    while (argc > 1 && std::getchar() != EOF) {
        request();
        std::puts("done");
        std::fflush(stdout);
    }
    return 0;
}
