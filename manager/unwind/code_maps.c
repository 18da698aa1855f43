#include "manager/unwind/code_maps.h"

#include "manager/util/procfs.h"

struct process_code {
    GArray *regions;         /* by address */
    struct jit_names *names; /* NULL until needed */
};

struct code_maps {
    struct code_files *files;
    GHashTable *by_pid;
};

static void process_code_free(void *pointer)
{
    struct process_code *code = pointer;

    g_array_unref(code->regions);
    g_clear_pointer(&code->names, jit_names_free);
    g_free(code);
}

struct code_maps *code_maps_new(struct code_files *files)
{
    const struct code_maps maps = {files,
                                   g_hash_table_new_full(NULL, NULL, NULL, process_code_free)};

    return g_memdup2(&maps, sizeof maps);
}

void code_maps_free(struct code_maps *maps)
{
    g_hash_table_unref(maps->by_pid);
    g_free(maps);
}

static struct process_code *start_process(struct code_maps *maps, pid_t pid, GArray *inherited)
{
    struct process_code *code = g_new0(struct process_code, 1);

    code->regions =
        inherited ? g_array_copy(inherited) : g_array_new(false, false, sizeof(struct code_region));
    g_hash_table_insert(maps->by_pid, GINT_TO_POINTER(pid), code);
    return code;
}

static struct process_code *code_of(struct code_maps *maps, pid_t pid)
{
    struct process_code *code = g_hash_table_lookup(maps->by_pid, GINT_TO_POINTER(pid));
    struct maps_line line;

    if (code)
        return code;
    g_autofree char *text = procfs_maps(pid);
    code = start_process(maps, pid, NULL);
    for (char *rest = text; procfs_next_code(&rest, &line);) {
        const struct code_region region = {{line.start, line.end - line.start},
                                           line.offset,
                                           code_files_get(maps->files, line.path, line.inode)};
        g_array_append_val(code->regions, region);
    }
    return code;
}

void code_maps_learn(struct code_maps *maps, pid_t pid)
{
    code_of(maps, pid);
}

static uint64_t end_of(const struct code_region *region)
{
    return region->range.start + region->range.size;
}

static struct code_region part_of(const struct code_region *region, uint64_t start, uint64_t end)
{
    return (struct code_region){
        {start, end - start}, region->offset + (start - region->range.start), region->file};
}

/* Nothing reports an unmapping, so a region stays until another takes its place. */
void code_maps_add(struct code_maps *maps, pid_t pid, const struct code_region *region)
{
    GArray *regions = code_of(maps, pid)->regions;
    const struct code_region *all = (const struct code_region *)(void *)regions->data;
    struct code_region pieces[3];
    guint first = 0, count = 0;

    for (guint high = regions->len; first < high;) {
        const guint middle = first + (high - first) / 2;
        if (end_of(&all[middle]) <= region->range.start)
            first = middle + 1;
        else
            high = middle;
    }
    guint end = first;
    while (end < regions->len && all[end].range.start < end_of(region))
        end++;
    if (first < end && all[first].range.start < region->range.start)
        pieces[count++] = part_of(&all[first], all[first].range.start, region->range.start);
    pieces[count++] = *region;
    if (first < end && end_of(&all[end - 1]) > end_of(region))
        pieces[count++] = part_of(&all[end - 1], end_of(region), end_of(&all[end - 1]));
    g_array_remove_range(regions, first, end - first);
    g_array_insert_vals(regions, first, pieces, count);
}

void code_maps_fork(struct code_maps *maps, pid_t parent, pid_t child)
{
    start_process(maps, child, code_of(maps, parent)->regions);
}

void code_maps_exec(struct code_maps *maps, pid_t pid)
{
    start_process(maps, pid, NULL);
}

void code_maps_exit(struct code_maps *maps, pid_t pid)
{
    g_hash_table_remove(maps->by_pid, GINT_TO_POINTER(pid));
}

void code_maps_forget_all(struct code_maps *maps)
{
    g_hash_table_remove_all(maps->by_pid);
}

const struct code_region *code_maps_find(struct code_maps *maps, pid_t pid, uint64_t address)
{
    return ranges_find(code_of(maps, pid)->regions, address);
}

const struct code_region *code_maps_find_below(struct code_maps *maps, pid_t pid, uint64_t address)
{
    const GArray *regions = code_of(maps, pid)->regions;

    for (guint i = regions->len; i-- > 0;)
        if (g_array_index(regions, struct code_region, i).range.start < address)
            return &g_array_index(regions, struct code_region, i);
    return NULL;
}

struct jit_names *code_maps_jit_names(struct code_maps *maps, pid_t pid)
{
    struct process_code *code = code_of(maps, pid);

    if (!code->names)
        code->names = jit_names_new(pid);
    return code->names;
}
