#include "manager/unwind/jit_names.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "manager/util/address_tree.h"
#include "manager/util/procfs.h"

enum { MAX_NAMES = 1 << 20, MAX_LINE_BYTES = 4096 };

struct jit_name {
    uint64_t start, end;
    char text[];
};

struct jit_names {
    char *through_process, *path; /* the second is for when the process has ended */
    off_t read_bytes;
    GTree *by_start;
};

struct jit_names *jit_names_new(pid_t pid)
{
    struct jit_names *names = g_new0(struct jit_names, 1);
    g_autofree char *inside = g_strdup_printf("/tmp/perf-%d.map", procfs_own_pid(pid));

    names->through_process = procfs_path(pid, inside);
    names->path = g_strdup_printf("/tmp/perf-%d.map", pid);
    names->by_start = address_tree_new(g_free);
    return names;
}

void jit_names_free(struct jit_names *names)
{
    g_tree_unref(names->by_start);
    g_free(names->through_process);
    g_free(names->path);
    g_free(names);
}

/* New code takes the place of what was there. */
static void add_line(struct jit_names *names, char *line)
{
    char *rest;
    const uint64_t start = g_ascii_strtoull(line, &rest, 16);
    const uint64_t end = start + g_ascii_strtoull(rest, &rest, 16);
    const char *text = g_strstrip(rest);

    if (end <= start || !*text)
        return;
    for (const struct jit_name *old;
         (old = address_tree_before(names->by_start, end - 1)) && old->end > start;)
        g_tree_remove(names->by_start, GSIZE_TO_POINTER(old->start));
    if (g_tree_nnodes(names->by_start) == MAX_NAMES)
        return;
    const size_t size = strlen(text) + 1;
    struct jit_name *name = g_malloc(sizeof *name + size);
    *name = (struct jit_name){start, end};
    memcpy(name->text, text, size);
    g_tree_insert(names->by_start, GSIZE_TO_POINTER(start), name);
}

/* A line that is still being written waits for the next time. Of a very long one, the start counts.
 */
static void read_lines(struct jit_names *names, FILE *file, uint64_t bytes)
{
    char line[MAX_LINE_BYTES];

    while ((uint64_t)ftello(file) < bytes && fgets(line, sizeof line, file)) {
        for (int next = strchr(line, '\n') ? '\n' : 0; next != '\n';)
            if ((next = getc(file)) == EOF)
                return;
        add_line(names, line);
        names->read_bytes = ftello(file);
    }
}

/* Anyone may have put something else at that path. */
static bool is_regular(const char *path, struct stat *status)
{
    return lstat(path, status) == 0 && S_ISREG(status->st_mode);
}

void jit_names_update_to(struct jit_names *names, uint64_t bytes)
{
    const char *path = names->through_process;
    struct stat status;

    if (bytes <= (uint64_t)names->read_bytes ||
        (!is_regular(path, &status) && !is_regular(path = names->path, &status)) ||
        status.st_size == names->read_bytes)
        return;
    const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    FILE *file = fd >= 0 ? fdopen(fd, "r") : NULL;
    if (!file)
        return;
    if (fseeko(file, status.st_size < names->read_bytes ? 0 : names->read_bytes, SEEK_SET) == 0)
        read_lines(names, file, bytes);
    fclose(file);
}

void jit_names_update(struct jit_names *names)
{
    jit_names_update_to(names, UINT64_MAX);
}

const char *jit_names_find(const struct jit_names *names, uint64_t address)
{
    const struct jit_name *name = address_tree_before(names->by_start, address);

    return name && address < name->end ? name->text : NULL;
}
