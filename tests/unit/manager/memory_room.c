#include <criterion/criterion.h>
#include <glib.h>
#include <glib/gstdio.h>

#include "manager/util/memory_room.h"

static char *root;
static GPtrArray *files;

static void set_up(void)
{
    root = g_dir_make_tmp(NULL, NULL);
    files = g_ptr_array_new_with_free_func(g_free);
}

static void tear_down(void)
{
    for (guint i = 0; i < files->len; i++)
        for (char *path = files->pdata[i]; strlen(path) > strlen(root) && g_remove(path) == 0;)
            *strrchr(path, '/') = '\0';
    g_rmdir(root);
    g_ptr_array_unref(files);
    g_free(root);
}

TestSuite(memory_room, .init = set_up, .fini = tear_down);

static void put(const char *name, const char *text)
{
    char *path = g_build_filename(root, name, NULL);
    g_autofree char *folder = g_path_get_dirname(path);

    g_mkdir_with_parents(folder, 0700);
    cr_assert(g_file_set_contents(path, text, -1, NULL));
    g_ptr_array_add(files, path);
}

static void expect_room(uint64_t bytes, const char *limit)
{
    const struct memory_room room = memory_room_read(root);

    cr_expect_eq(room.bytes, bytes);
    cr_expect_str_eq(room.limit, limit);
}

Test(memory_room, is_the_machines_unless_nothing_can_be_read)
{
    cr_expect_eq(memory_room_read(root).bytes, UINT64_MAX);
    put("proc/meminfo", "MemFree:  1 kB\nMemAvailable:   900 kB\nCommitLimit:  500 kB\n"
                        "Committed_AS:  400 kB\n");
    expect_room(900 << 10, "on the machine");
    put("proc/sys/vm/overcommit_memory", "2\n");
    expect_room(100 << 10, "on the machine");
}

Test(memory_room, is_that_of_the_tightest_cgroup_with_its_cache_as_free)
{
    put("proc/self/cgroup", "0::/outer/inner\n");
    put("sys/fs/cgroup/outer/inner/memory.max", "max\n");
    put("sys/fs/cgroup/outer/inner/memory.current", "100\n");
    put("sys/fs/cgroup/outer/memory.max", "1000\n");
    put("sys/fs/cgroup/outer/memory.current", "900\n");
    put("sys/fs/cgroup/outer/memory.stat", "anon 600\ninactive_file 200\nactive_file 30\n");
    expect_room(330, "in the cgroup");
    put("sys/fs/cgroup/outer/inner/memory.high", "90\n");
    expect_room(0, "in the cgroup");
}

Test(memory_room, is_found_in_a_container_with_the_first_version_of_cgroups)
{
    put("proc/self/cgroup", "5:cpu,cpuacct:/other\n4:memory:/docker/1234\n0::/\n");
    put("sys/fs/cgroup/memory/memory.limit_in_bytes", "1000\n");
    put("sys/fs/cgroup/memory/memory.usage_in_bytes", "700\n");
    put("sys/fs/cgroup/memory/memory.stat", "inactive_file 1\ntotal_inactive_file 50\n");
    expect_room(350, "in the cgroup");
}
