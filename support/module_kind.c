#include "support/module_kind.h"

#include <fnmatch.h>
#include <string.h>

#include "protocol/launch.h"
#include "support/patterns.h"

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

enum module_kind module_kind_of(const char *path)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;

    if (text_matches_any(OURS, name))
        return MODULE_OURS;
    if (text_matches_any(LOADERS, name))
        return MODULE_LOADER;
    if (text_matches_any(C_LIBRARIES, name))
        return MODULE_C_LIBRARY;
    if (text_matches_any(RUNTIMES, name) || fnmatch("*/gconv/*.so", path, 0) == 0)
        return MODULE_RUNTIME;
    return MODULE_ORDINARY;
}
