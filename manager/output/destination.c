#include "manager/output/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fxt/file/scratch.h"
#include "manager/output/disk_fit.h"
#include "manager/util/procfs.h"

enum { LEAST_ROOM_BYTES = 4096 };

#define DEFAULT_NAME "fxtprof-%n-%p.fxt"

const char *launcher_rank(void)
{
    static const char *const VARIABLES[] = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK"};

    for (size_t i = 0; i < G_N_ELEMENTS(VARIABLES); i++)
        if (g_getenv(VARIABLES[i]))
            return g_getenv(VARIABLES[i]);
    /* A batch script has SLURM_PROCID too, but is no rank of a step. */
    const char *tasks = g_getenv("SLURM_STEP_NUM_TASKS");
    return tasks && strcmp(tasks, "1") != 0 ? g_getenv("SLURM_PROCID") : NULL;
}

static void append_as_one_name(GString *path, const char *text)
{
    for (; *text; text++)
        g_string_append_c(path, *text == '/' || g_ascii_iscntrl(*text) ? '_' : *text);
}

static char *complete_pattern(const char *pattern)
{
    GString *whole = g_string_new(pattern);

    if (g_file_test(pattern, G_FILE_TEST_IS_DIR))
        g_string_append(whole, g_str_has_suffix(pattern, "/") ? DEFAULT_NAME : "/" DEFAULT_NAME);
    if (launcher_rank() && !strstr(pattern, "%r") && !g_str_has_prefix(pattern, "/dev/"))
        g_string_insert(whole, (gssize)whole->len - (g_str_has_suffix(whole->str, ".fxt") ? 4 : 0),
                        strstr(pattern, "%h") ? "-rank%r" : "-%h-rank%r");
    return g_string_free(whole, false);
}

char *destination_path(const char *pattern, const char *program, pid_t pid)
{
    g_autofree char *whole = complete_pattern(pattern);
    GString *path = g_string_new(NULL);

    for (const char *at = whole; *at; at++) {
        if (*at != '%' || !at[1] || !strchr("nphr%", at[1]))
            g_string_append_c(path, *at);
        else if (*++at == 'n')
            append_as_one_name(path, program);
        else if (*at == 'p')
            g_string_append_printf(path, "%d", pid);
        else if (*at == 'h')
            append_as_one_name(path, g_get_host_name());
        else if (*at == 'r')
            append_as_one_name(path, launcher_rank() ? launcher_rank() : "0");
        else
            g_string_append_c(path, '%');
    }
    return g_string_free(path, false);
}

/* NULL unless the path names a descriptor. */
static char *descriptor_path(const char *path, pid_t pid)
{
    static const char *const FOLDERS[] = {"/dev/fd/", "/proc/self/fd/"};
    const char *number = NULL;

    if (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0)
        number = "1";
    if (strcmp(path, "/dev/stderr") == 0)
        number = "2";
    for (size_t i = 0; i < G_N_ELEMENTS(FOLDERS); i++)
        if (g_str_has_prefix(path, FOLDERS[i]))
            number = path + strlen(FOLDERS[i]);
    g_autofree char *own = number ? g_strconcat("/proc/self/fd/", number, NULL) : NULL;
    return own ? procfs_path(pid, own) : NULL;
}

static bool fail_with_errno(const char *path, GError **error)
{
    g_set_error(error, G_FILE_ERROR, (gint)g_file_error_from_errno(errno), "cannot write %s: %s",
                path, g_strerror(errno));
    return false;
}

static struct destination *unless_full(struct destination *destination, GError **error)
{
    const struct disk_space room = disk_space_for_file(destination->fd);

    if (room.bytes >= LEAST_ROOM_BYTES)
        return destination;
    errno = room.error;
    fail_with_errno(destination->path, error);
    destination_discard(destination);
    return NULL;
}

struct destination *destination_open(const char *path, bool in_place, pid_t pid, GError **error)
{
    g_autofree char *descriptor = descriptor_path(path, pid);
    struct destination destination = {0};
    struct stat status;

    if (descriptor || in_place) {
        destination.fd = open(descriptor ? descriptor : path,
                              O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOCTTY, 0666);
        if (destination.fd < 0) {
            fail_with_errno(path, error);
            return NULL;
        }
    } else if ((destination.output = fxt_output_open(path, error))) {
        destination.fd = fxt_output_fd(destination.output);
    } else {
        return NULL;
    }
    destination.is_file =
        !descriptor && fstat(destination.fd, &status) == 0 && S_ISREG(status.st_mode);
    destination.has_folder = destination.is_file;
    destination.path = g_strdup(path);
    return unless_full(g_memdup2(&destination, sizeof destination), error);
}

static bool copy_file(int from, off_t size, int to)
{
    g_autofree char *path = path_of_descriptor(from);
    const int reader = open(path, O_RDONLY | O_CLOEXEC);
    off_t done = 0;

    while (reader >= 0 && done < size && sendfile(to, reader, &done, (size_t)(size - done)) > 0)
        continue;
    const int copy_errno = errno;
    if (reader >= 0)
        close(reader);
    errno = copy_errno;
    return done == size;
}

bool destination_copy(const struct destination *from, off_t size, struct destination *to,
                      GError **error)
{
    return copy_file(from->fd, size, to->fd) || fail_with_errno(to->path, error);
}

bool destination_defer(struct destination *destination, GError **error)
{
    g_autofree char *name = NULL;
    const int fd = g_file_open_tmp("fxtprof-XXXXXX", &name, error);

    if (fd < 0)
        return false;
    unlink(name);
    destination->deferred_fd = destination->fd;
    destination->fd = fd;
    return true;
}

static void end_deferral(struct destination *destination)
{
    if (!destination->deferred_fd)
        return;
    close(destination->fd);
    destination->fd = destination->deferred_fd;
    destination->deferred_fd = 0;
}

bool destination_publish(struct destination *destination, GError **error)
{
    destination->published_size = lseek(destination->fd, 0, SEEK_CUR);
    destination->is_file = false;
    if (!destination->output)
        return true;
    destination->fd = fcntl(destination->fd, F_DUPFD_CLOEXEC, 0);
    return fxt_output_commit(g_steal_pointer(&destination->output), error);
}

void destination_retract(struct destination *destination)
{
    if (ftruncate(destination->fd, destination->published_size) == 0)
        lseek(destination->fd, destination->published_size, SEEK_SET);
}

bool destination_commit(struct destination *destination, GError **error)
{
    if (destination->deferred_fd && !copy_file(destination->fd, lseek(destination->fd, 0, SEEK_CUR),
                                               destination->deferred_fd)) {
        fail_with_errno(destination->path, error);
        destination_discard(destination);
        return false;
    }
    end_deferral(destination);
    bool committed = destination->output
                         ? fxt_output_commit(destination->output, error)
                         : close(destination->fd) == 0 || fail_with_errno(destination->path, error);

    g_free(destination->path);
    g_free(destination);
    return committed;
}

void destination_discard(struct destination *destination)
{
    end_deferral(destination);
    if (destination->output)
        fxt_output_discard(destination->output);
    else
        close(destination->fd);
    g_free(destination->path);
    g_free(destination);
}
