/* A library that wraps dlopen, and looks the real one up as it is called. */
#include <dlfcn.h>

void *dlopen(const char *file, int flags)
{
    return ((__typeof__(&dlopen))dlsym(RTLD_NEXT, "dlopen"))(file, flags);
}
