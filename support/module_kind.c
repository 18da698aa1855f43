#include "support/module_kind.h"

#include <fnmatch.h>
#include <stdbool.h>
#include <string.h>

#include "protocol/launch.h"

/* Globs for a file's name. Before 2.34, glibc's files had names such as libc-2.31.so. */
static const char *const OURS[] = {LIBRARY_NAME "*", NULL};
static const char *const LOADERS[] = {
    "ld-linux*.so*", "ld-2.*.so", "ld.so*", "ld64.so*", "linux-vdso*.so*", NULL,
};
static const char *const C_LIBRARIES[] = {
    "libc.so*", "libc-2.*.so", "libpthread.so*", "libpthread-2.*.so", NULL,
};
static const char *const RUNTIMES[] = {
    "libm.so*",
    "libm-2.*.so",
    "libmvec.so*",
    "libmvec-2.*.so",
    "libdl.so*",
    "libdl-2.*.so",
    "librt.so*",
    "librt-2.*.so",
    "libresolv.so*",
    "libresolv-2.*.so",
    "libutil.so*",
    "libutil-2.*.so",
    "libnss_*.so*",
    "libgcc_s.so*",
    "libstdc++.so*",
    "libc++.so*",
    "libc++abi.so*",
    "libunwind*.so*",
    "lib[altm]san.so*",
    "libubsan.so*",
    "libhwasan.so*",
    "libclang_rt.*.so",
    NULL,
};

static bool matches_any(const char *const *globs, const char *name)
{
    for (; *globs; globs++)
        if (fnmatch(*globs, name, 0) == 0)
            return true;
    return false;
}

enum module_kind module_kind_of(const char *path)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;

    if (matches_any(OURS, name))
        return MODULE_OURS;
    if (matches_any(LOADERS, name))
        return MODULE_LOADER;
    if (matches_any(C_LIBRARIES, name))
        return MODULE_C_LIBRARY;
    if (matches_any(RUNTIMES, name) || fnmatch("*/gconv/*.so", path, 0) == 0)
        return MODULE_RUNTIME;
    return MODULE_ORDINARY;
}
