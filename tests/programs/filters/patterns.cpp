// Functions in two files and two modules, with a wait and an allocation in the library.
#include <pthread.h>

extern "C" void library_work();

template <typename T> T sum(T value)
{
    return value + value;
}

void other() {}

int main()
{
    pthread_setname_np(pthread_self(), "@pool, 1");
    other();
    library_work();
    return sum(1) - 2;
}
