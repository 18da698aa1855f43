/* The calls after which a descriptor's number may lead somewhere else. */
#include <dirent.h>
#include <stdio.h>
#include <unistd.h>

#include "instrument/imports/import_hooks.h"
#include "instrument/io/targets.h"
#include "libprofile/process/process.h"
#include "libprofile/sys/real.h"
#include "libprofile/sys/relocation.h"
#include "protocol/kernel.h"

/* glibc has had these two since 2.34. */
int close_range(unsigned first, unsigned last, int flags);
void closefrom(int first);

static int close_range_by_kernel(unsigned first, unsigned last, int flags)
{
    return (int)syscall(SYS_close_range, first, last, flags);
}

static void close_each_from(int first)
{
    for (long fd = first > 0 ? first : 0, end = sysconf(_SC_OPEN_MAX); fd < end; fd++)
        KERNEL(close, fd);
}

DECLARE_REAL(close);
DECLARE_REAL_OR(close_range, close_range_by_kernel);
DECLARE_REAL_OR(closefrom, close_each_from);
DECLARE_REAL(dup2);
DECLARE_REAL(dup3);
DECLARE_REAL(fclose);
DECLARE_REAL(pclose);
DECLARE_REAL(freopen);
DECLARE_REAL(freopen64);
DECLARE_REAL(closedir);

EXPORT int close(int fd)
{
    target_forget(fd);
    return REAL(close)(fd);
}

EXPORT int close_range(unsigned first, unsigned last, int flags)
{
    target_forget_all();
    return REAL(close_range)(first, last, flags);
}

EXPORT void closefrom(int first)
{
    target_forget_all();
    REAL(closefrom)(first);
}

EXPORT int dup2(int from, int to)
{
    const int result = REAL(dup2)(from, to);

    target_forget(to);
    return result;
}

EXPORT int dup3(int from, int to, int flags)
{
    const int result = REAL(dup3)(from, to, flags);

    target_forget(to);
    return result;
}

/* fileno would set errno for a stream that has no descriptor. */
static void forget_stream(const FILE *stream)
{
    if (stream)
        target_forget(stream->_fileno);
}

EXPORT int fclose(FILE *stream)
{
    ensure_relocated();
    /* Some programs close standard error on their way out, before the exit message is printed. */
    if (stream == stderr)
        process_request(REQUEST_STDERR_CLOSING, NULL, 0, NULL, 0);
    forget_stream(stream);
    return REAL(fclose)(stream);
}

EXPORT int pclose(FILE *stream)
{
    forget_stream(stream);
    return REAL(pclose)(stream);
}

/* It keeps the descriptor's number if it succeeds, and closes it if it fails. */
static FILE *reopen(__typeof__(&freopen) real, const char *path, const char *mode, FILE *stream)
{
    forget_stream(stream);
    FILE *result = real(path, mode, stream);
    forget_stream(result);
    return result;
}

EXPORT FILE *freopen(const char *path, const char *mode, FILE *stream)
{
    return reopen(REAL(freopen), path, mode, stream);
}

EXPORT FILE *freopen64(const char *path, const char *mode, FILE *stream)
{
    return reopen(REAL(freopen64), path, mode, stream);
}

EXPORT int closedir(DIR *folder)
{
    /* libc takes NULL, though it declares that it does not. */
    DIR *volatile given = folder;

    ensure_relocated();
    if (given)
        target_forget(dirfd(given));
    return REAL(closedir)(given);
}

/* A namespace of dlmopen's must call its own C library, whose heap and errno these use. */
static uintptr_t close_in_namespace(uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e,
                                    const struct thunk *thunk)
{
    target_forget_all();
    const uintptr_t result = thunk->real(a, b, c, d, e);
    target_forget_all();
    return result;
}

#define HOOK_IN_NAMESPACE(name)                                                                    \
    IMPORT_HOOK(name, close_in_namespace, NULL, is_called_in_other_namespace)

HOOK_IN_NAMESPACE(close);
HOOK_IN_NAMESPACE(close_range);
HOOK_IN_NAMESPACE(closefrom);
HOOK_IN_NAMESPACE(dup2);
HOOK_IN_NAMESPACE(dup3);
HOOK_IN_NAMESPACE(fclose);
HOOK_IN_NAMESPACE(pclose);
HOOK_IN_NAMESPACE(freopen);
HOOK_IN_NAMESPACE(freopen64);
HOOK_IN_NAMESPACE(closedir);
