#include "manager/util/memory_room.h"

#include <glib.h>
#include <malloc.h>
#include <stdbool.h>
#include <sys/resource.h>

/* The default timeline and the writing of the trace fit in the reserve. It is scaled down for a
 * small table, since reducing that would cost exact figures and gain nothing. */
enum { RESERVE_BYTES = 96 << 20, RESERVE_PER_BYTE = 4, STRICT_OVERCOMMIT = 2 };

#define UNKNOWN UINT64_MAX

static const struct cgroup_version {
    const char *mount, *limits[2], *usage, *caches[2];
} CGROUP_V1 = {"/sys/fs/cgroup/memory",
               {"memory.limit_in_bytes"},
               "memory.usage_in_bytes",
               {"total_active_file ", "total_inactive_file "}},
  CGROUP_V2 = {"/sys/fs/cgroup",
               {"memory.max", "memory.high"},
               "memory.current",
               {"active_file ", "inactive_file "}};

static char *read_file(const char *folder, const char *name)
{
    g_autofree char *path = g_strconcat(folder, "/", name, NULL);
    char *text;

    return g_file_get_contents(path, &text, NULL, NULL) ? text : NULL;
}

/* The number that follows `label` at the start of a line, in bytes if its unit is kB. */
static uint64_t number_after(const char *text, const char *label)
{
    while (text && !g_str_has_prefix(text, label))
        text = (text = strchr(text, '\n')) ? text + 1 : NULL;
    if (!text)
        return UNKNOWN;
    char *end;
    const uint64_t number = g_ascii_strtoull(text += strlen(label), &end, 10);
    return end == text ? UNKNOWN : g_str_has_prefix(end, " kB") ? number << 10 : number;
}

static uint64_t read_number(const char *folder, const char *name)
{
    g_autofree char *text = name ? read_file(folder, name) : NULL;

    return number_after(text, "");
}

static void narrow(struct memory_room *room, uint64_t limit, uint64_t used, const char *name)
{
    if (limit != UNKNOWN && used != UNKNOWN && limit - MIN(limit, used) < room->bytes)
        *room = (struct memory_room){limit - MIN(limit, used), name};
}

static uint64_t resource_limit(__rlimit_resource_t resource)
{
    struct rlimit limit;

    return getrlimit(resource, &limit) < 0 || limit.rlim_cur == RLIM_INFINITY ? UNKNOWN
                                                                              : limit.rlim_cur;
}

static void narrow_by_process(struct memory_room *room, const char *root)
{
    g_autofree char *status = read_file(root, "proc/self/status");

    narrow(room, resource_limit(RLIMIT_AS), number_after(status, "VmSize:"), "under ulimit -v");
    narrow(room, resource_limit(RLIMIT_DATA), number_after(status, "VmData:"), "under ulimit -d");
}

static void narrow_by_machine(struct memory_room *room, const char *root)
{
    g_autofree char *memory = read_file(root, "proc/meminfo");

    narrow(room, number_after(memory, "MemAvailable:"), 0, "on the machine");
    if (read_number(root, "proc/sys/vm/overcommit_memory") == STRICT_OVERCOMMIT)
        narrow(room, number_after(memory, "CommitLimit:"), number_after(memory, "Committed_AS:"),
               "on the machine");
}

/* The page cache counts as used, but the kernel gives it up before it kills. */
static void narrow_by_one_cgroup(struct memory_room *room, const struct cgroup_version *version,
                                 const char *folder)
{
    const uint64_t limit =
        MIN(read_number(folder, version->limits[0]), read_number(folder, version->limits[1]));
    uint64_t used = limit == UNKNOWN ? UNKNOWN : read_number(folder, version->usage);

    if (used == UNKNOWN || limit - MIN(limit, used) >= room->bytes)
        return;
    g_autofree char *stat = read_file(folder, "memory.stat");
    for (size_t i = 0; i < G_N_ELEMENTS(version->caches); i++) {
        const uint64_t cache = number_after(stat, version->caches[i]);
        used -= cache == UNKNOWN ? 0 : MIN(used, cache);
    }
    narrow(room, limit, used, "in the cgroup");
}

/* A container may have its own cgroup mounted as the top one, so missing folders are passed. */
static void narrow_by_ancestors(struct memory_room *room, const struct cgroup_version *version,
                                const char *root, char *path)
{
    for (char *end = path + strlen(path); end; end = strrchr(path, '/')) {
        *end = '\0';
        g_autofree char *folder = g_strconcat(root, version->mount, path, NULL);
        narrow_by_one_cgroup(room, version, folder);
    }
}

static void narrow_by_cgroups(struct memory_room *room, const char *root)
{
    g_autofree char *text = read_file(root, "proc/self/cgroup");
    g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", 0);

    for (char **line = lines; *line; line++) {
        g_auto(GStrv) fields = g_strsplit(*line, ":", 3);
        if (g_strv_length(fields) < 3)
            continue;
        g_auto(GStrv) controllers = g_strsplit(fields[1], ",", 0);
        if (!*controllers || g_strv_contains((const char *const *)controllers, "memory"))
            narrow_by_ancestors(room, *controllers ? &CGROUP_V1 : &CGROUP_V2, root, fields[2]);
    }
}

struct memory_room memory_room_read(const char *root)
{
    struct memory_room room = {UINT64_MAX, NULL};

    narrow_by_process(&room, root);
    narrow_by_machine(&room, root);
    narrow_by_cgroups(&room, root);
    return room;
}

const char *memory_shortage(uint64_t bytes)
{
    const struct memory_room room = memory_room_read("");

    return room.bytes < bytes + MIN(bytes * RESERVE_PER_BYTE, RESERVE_BYTES) ? room.limit : NULL;
}

void memory_fit_limits(void)
{
    if (resource_limit(RLIMIT_AS) != UNKNOWN || resource_limit(RLIMIT_DATA) != UNKNOWN)
        mallopt(M_ARENA_MAX, 1);
}

void memory_give_back(void)
{
    malloc_trim(0);
}
