// What only C++ can do to an annotation: exceptions, temporaries, templates and lambdas.
#include <fxtprof.h>

#include <stdexcept>
#include <string>

namespace
{
constexpr const char *CATEGORY = "app";

template <class Value> void show(const char *name, const Value &value)
{
    FXTPROF_INSTANT(CATEGORY, name, FXTPROF_ARG("value", value));
}

void thrower()
{
    FXTPROF_DURATION(CATEGORY, "throwing");
    throw std::runtime_error("no");
}

void catcher()
{
    FXTPROF_DURATION(CATEGORY, "catching");
    try {
        FXTPROF_DURATION(CATEGORY, "trying");
        thrower();
    } catch (const std::runtime_error &) {
        FXTPROF_INSTANT(CATEGORY, "caught");
    }
}
} // namespace

int main()
{
    const std::string padding(40, 'z');

    catcher();
    show("text", padding);
    show("truth", true);
    show("real", 1.5F);
    [&] {
        FXTPROF_DURATION(CATEGORY, (padding + " name").c_str(),
                         FXTPROF_STRING("value", (padding + " temporary").c_str()));
    }();
    return 0;
}
