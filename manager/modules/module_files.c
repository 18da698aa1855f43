#include "manager/modules/module_files.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fxt/file/scratch.h"
#include "manager/util/locked.h"
#include "manager/util/procfs.h"
#include "symbolizer/elf_image.h"

static int open_regular_file(const char *path)
{
    struct stat status;

    if (stat(path, &status) < 0 || !S_ISREG(status.st_mode))
        return -1;
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

static char *path_behind(int fd)
{
    g_autofree char *link = path_of_descriptor(fd);
    char *path = g_file_read_link(link, NULL);

    if (path)
        cut_deleted_mark(path);
    return path;
}

/* The processes of a build or a script load the same few modules again and again. */
static bool is_held_already(struct symbol_registry *symbols, const char *path,
                            struct fxt_bytes build_id)
{
    if (build_id.size == 0 || !g_path_is_absolute(path))
        return false;
    g_autofree char *hex = build_id_to_hex(build_id.data, build_id.size);
    LOCKED(&symbols->lock);
    return !symbolizer_wants_descriptor(symbols->symbolizer, path, hex);
}

struct module *module_of_process(struct symbol_registry *symbols, pid_t pid, const char *path,
                                 struct fxt_bytes build_id)
{
    g_autofree char *through_process = procfs_path(pid, path);
    const int fd =
        is_held_already(symbols, path, build_id) ? -1 : open_regular_file(through_process);
    g_autofree char *whole = fd >= 0 && !g_path_is_absolute(path) ? path_behind(fd) : NULL;

    return symbol_registry_module(symbols,
                                  whole   ? whole
                                  : *path ? path
                                          : "executable",
                                  build_id, fd);
}

/* Works out where the whole file is loaded, from where its code is. */
static bool place_module(Elf *elf, const struct maps_line *region, struct mapping *mapping)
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

static void add_region(GArray *mappings, struct symbol_registry *symbols, pid_t pid,
                       const struct maps_line *region)
{
    g_autofree char *path = procfs_path(pid, region->path);
    struct elf_image *image = elf_image_open(path);
    struct mapping mapping = {0};

    if (!image)
        return;
    if (place_module(image->elf, region, &mapping)) {
        struct fxt_bytes build_id = {0};
        const ssize_t size = dwelf_elf_gnu_build_id(image->elf, &build_id.data);
        build_id.size = (size_t)MAX(size, 0);
        mapping.module = module_of_process(symbols, pid, region->path, build_id);
        g_array_append_val(mappings, mapping);
    }
    elf_image_free(image);
}

GArray *modules_missing_from(struct address_space *space, struct symbol_registry *symbols,
                             pid_t pid, uint64_t address)
{
    g_autofree char *maps = procfs_read(pid, "maps");
    GArray *mappings = g_array_new(false, false, sizeof(struct mapping));
    struct maps_line region;
    struct mapping known;

    for (char *rest = maps; procfs_next_code(&rest, &region);)
        if (*region.path == '/' &&
            (address == ANY_ADDRESS || (address >= region.start && address < region.end)) &&
            !address_space_find(space, region.start, UINT64_MAX, &known))
            add_region(mappings, symbols, pid, &region);
    return mappings;
}
