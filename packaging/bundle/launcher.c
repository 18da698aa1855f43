/* Starts a program of the bundle. It is linked statically and stands in libexec/ under each
 * program's name, with the program itself beside it as NAME.real.
 *
 * The program runs on the system's glibc if that is no older than the bundle's, since whatever else
 * the system may load into it, such as a preload or an NSS module, was built for that one.
 * Otherwise it runs on the bundle's. The environment is left alone, because a traced program
 * inherits it. */

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { EXIT_CANNOT_RUN = 127 };

/* The loader that the programs ask for. make-bundle defines it. */
extern const char system_loader[];

static _Noreturn void fail(const char *path)
{
    fprintf(stderr, "fxtprof: cannot run %s: %s\n", path, strerror(errno));
    exit(EXIT_CANNOT_RUN);
}

/* Returns the path of `name` in the folder of `file`, which is an absolute path. */
static char *beside(const char *file, const char *name)
{
    char *path;

    if (asprintf(&path, "%.*s/%s", (int)(strrchr(file, '/') - file), file, name) < 0)
        fail(name);
    return path;
}

/* Reads the N of version 2.N from the text that libc prints when it is run. Returns 0 on failure.
 */
static long minor_version_of(const char *libc)
{
    static const char LABEL[] = " release version 2.";
    const int fd = open(libc, O_RDONLY | O_CLOEXEC);
    struct stat file;

    if (fd < 0 || fstat(fd, &file) != 0)
        return 0;
    const char *bytes = mmap(NULL, (size_t)file.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    const char *label =
        bytes == MAP_FAILED ? NULL : memmem(bytes, (size_t)file.st_size, LABEL, strlen(LABEL));
    return label ? strtol(label + strlen(LABEL), NULL, 10) : 0;
}

/* An image that holds only what its own program needs may have libc but not libm. */
static bool system_glibc_suffices(void)
{
    char loader[PATH_MAX];

    if (!realpath(system_loader, loader))
        return false;
    const char *const folders[] = {loader, "/lib64/"};
    for (size_t i = 0; i < sizeof folders / sizeof *folders; i++)
        if (access(beside(folders[i], "libm.so.6"), F_OK) == 0)
            return minor_version_of(beside(folders[i], "libc.so.6")) >= __GLIBC_MINOR__;
    return false;
}

/* The loader is then the process's executable. It lies in the same folder as the programs, so that
 * they still find each other. */
static _Noreturn void run_on_bundled_glibc(char *program, int count, char **arguments)
{
    char *loader[] = {beside(program, "fxtprof-loader"), (char *)"--library-path",
                      beside(program, "glibc"), program};
    char **all = calloc(1, sizeof loader + (size_t)count * sizeof *all);

    if (all) {
        memcpy(mempcpy(all, loader, sizeof loader), arguments + 1, (size_t)count * sizeof *all);
        execv(loader[0], all);
    }
    fail(loader[0]);
}

int main(int count, char **arguments)
{
    const char *started_as = (const char *)getauxval(AT_EXECFN);
    char self[PATH_MAX], *program;
    const bool has_proc = realpath("/proc/self/exe", self);

    if (!(has_proc || realpath(started_as, self)) || asprintf(&program, "%s.real", self) < 0)
        fail(started_as);
    /* Without /proc, a loader knows the program's $ORIGIN only if it is given the program's path.
     */
    if (!has_proc || !system_glibc_suffices())
        run_on_bundled_glibc(program, count, arguments);
    execv(program, arguments);
    fail(program);
}
