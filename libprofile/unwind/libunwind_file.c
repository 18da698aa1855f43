#include "libprofile/unwind/libunwind_file.h"

#include <dlfcn.h>
#include <fcntl.h>

#include "libprofile/arch/unwinding.h"
#include "protocol/kernel.h"
#include "protocol/launch.h"

/* `make bundle` writes the path of its copy here, relative to this library. Any other installation
 * must not look beside itself: it may lie in a folder such as /tmp, where anyone can put a file. */
static char bundled_path[64] __attribute__((used, section(".bundled_libunwind")));

const char *libunwind_file(void)
{
    static char path[PATH_MAX];
    Dl_info library;

    if (!bundled_path[0] || !dladdr((void *)libunwind_file, &library))
        return LIBUNWIND_NAME;
    const long fd = KERNEL(openat, AT_FDCWD, library.dli_fname, O_PATH | O_CLOEXEC);
    const bool found = launch_find_beside((int)fd, library.dli_fname, bundled_path, path);
    if (fd >= 0)
        KERNEL(close, fd);
    return found ? path : LIBUNWIND_NAME;
}
