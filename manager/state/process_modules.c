#include "manager/state/process_modules.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <string.h>
#include <unistd.h>

#include "manager/modules/module_files.h"
#include "manager/util/procfs.h"

/* Generated code and damaged events have addresses that no search will find. */
enum { MAX_FRUITLESS_SEARCHES = 1000 };

/* A line of /proc/PID/maps. */
struct region {
    uint64_t start, offset;
    const char *path;
};

static bool parse_code_region(const char *line, struct region *region)
{
    const char *permissions = strchr(line, ' ');

    if (!permissions || !g_str_has_prefix(permissions, " r-x"))
        return false;
    *region = (struct region){g_ascii_strtoull(line, NULL, 16),
                              g_ascii_strtoull(permissions + strlen(" r-xp"), NULL, 16),
                              strchr(line, '/')};
    return region->path;
}

/* From where the file's code lies, works out where the whole of it does. */
static bool place_module(Elf *elf, const struct region *region, struct mapping *mapping)
{
    const uint64_t page_mask = ~((uint64_t)getpagesize() - 1);
    uint64_t lowest = UINT64_MAX, end = 0;
    bool is_placed = false;
    GElf_Phdr part;

    for (int i = 0; gelf_getphdr(elf, i, &part); i++) {
        if (part.p_type != PT_LOAD)
            continue;
        lowest = MIN(lowest, part.p_vaddr);
        end = MAX(end, part.p_vaddr + part.p_memsz);
        if (part.p_flags & PF_X && (part.p_offset & page_mask) == region->offset) {
            mapping->bias = region->start - (part.p_vaddr & page_mask);
            is_placed = true;
        }
    }
    mapping->start = mapping->bias + lowest;
    mapping->end = mapping->bias + end;
    return is_placed;
}

static void add_region(struct address_space *space, struct symbol_registry *symbols, pid_t pid,
                       const struct region *region)
{
    g_autofree char *path = procfs_path(pid, region->path);
    const int fd =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    struct mapping mapping = {0};

    if (fd < 0)
        return;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    if (place_module(elf, region, &mapping)) {
        struct fxt_bytes build_id = {0};
        const ssize_t size = dwelf_elf_gnu_build_id(elf, &build_id.data);
        build_id.size = (size_t)MAX(size, 0);
        mapping.module = module_of_process(symbols, pid, region->path, build_id);
        address_space_load(space, &mapping);
    }
    elf_end(elf);
    close(fd);
}

void unseen_modules_add(struct address_space *space, struct symbol_registry *symbols, pid_t pid)
{
    g_autofree char *maps = procfs_read(pid, "maps");
    struct region region;
    struct mapping known;

    for (char *rest = maps, *line; (line = strsep(&rest, "\n"));)
        if (parse_code_region(line, &region) &&
            !address_space_find(space, region.start, UINT64_MAX, &known))
            add_region(space, symbols, pid, &region);
}

bool unseen_modules_find(struct address_space *space, struct symbol_registry *symbols, pid_t pid,
                         uint64_t address, uint64_t ticks, struct mapping *mapping)
{
    static _Atomic unsigned fruitless_searches;

    if (address_space_find(space, address, ticks, mapping))
        return true;
    if (address == 0 || fruitless_searches >= MAX_FRUITLESS_SEARCHES)
        return false;
    unseen_modules_add(space, symbols, pid);
    if (address_space_find(space, address, ticks, mapping))
        return true;
    fruitless_searches++;
    return false;
}
