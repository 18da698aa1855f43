#include "manager/unwind/code_files.h"

#include <elfutils/libdwelf.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "manager/modules/module_files.h"
#include "manager/util/locked.h"
#include "manager/util/procfs.h"
#include "symbolizer/elf_image.h"

struct code_files {
    struct symbol_registry *symbols;
    GHashTable *by_name, *by_module;
    Elf *vdso; /* our own, which is the same as any process's; NULL until needed */
};

static void code_file_free(void *pointer)
{
    struct code_file *file = pointer;

    g_clear_pointer(&file->rules, frame_rules_free);
    g_clear_pointer(&file->image, elf_image_free);
    g_clear_pointer(&file->segments, g_array_unref);
    g_free(file->path);
    g_free(file);
}

struct code_files *code_files_new(struct symbol_registry *symbols)
{
    const struct code_files files = {
        symbols, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, code_file_free),
        g_hash_table_new_full(NULL, NULL, NULL, code_file_free)};

    return g_memdup2(&files, sizeof files);
}

void code_files_free(struct code_files *files)
{
    g_hash_table_unref(files->by_name);
    g_hash_table_unref(files->by_module);
    elf_end(files->vdso);
    g_free(files);
}

static struct code_file *code_file_new(const char *path, uint64_t inode)
{
    struct code_file file = {g_strdup(path), inode, .is_vdso = strcmp(path, "[vdso]") == 0};

    cut_deleted_mark(file.path);
    file.is_ours = module_kind_of(file.path) == MODULE_OURS;
    return g_memdup2(&file, sizeof file);
}

struct code_file *code_files_get(struct code_files *files, const char *path, uint64_t inode)
{
    if (strcmp(path, "[vdso]") != 0 &&
        (*path != '/' || inode == 0 || g_str_has_prefix(path, "/memfd:") ||
         g_str_has_prefix(path, "/dev/zero")))
        return NULL;
    g_autofree char *name = g_strdup_printf("%" G_GUINT64_FORMAT " %s", inode, path);
    struct code_file *file = g_hash_table_lookup(files->by_name, name);

    if (!file)
        g_hash_table_insert(files->by_name, g_steal_pointer(&name),
                            file = code_file_new(path, inode));
    return file;
}

static void read_code(struct code_file *file, Elf *elf)
{
    GElf_Phdr part;

    file->segments = g_array_new(false, false, sizeof part);
    for (int i = 0; gelf_getphdr(elf, i, &part); i++)
        if (part.p_type == PT_LOAD && part.p_flags & PF_X)
            g_array_append_val(file->segments, part);
    file->rules = frame_rules_new(elf);
    if (file->image)
        frame_rules_add_debug_frame(file->rules, file->image);
}

struct code_file *code_files_of_module(struct code_files *files, struct module *module)
{
    struct code_file *file = g_hash_table_lookup(files->by_module, module);

    if (file)
        return file;
    g_hash_table_insert(files->by_module, module, file = code_file_new(module->path, 0));
    file->module = module;
    LOCKED(&files->symbols->lock);
    if ((file->image = symbol_file_open(module->file))) {
        read_code(file, file->image->elf);
        elf_image_close(file->image);
    }
    return file;
}

/* The vDSO's size is not given, but it ends with its section headers. */
static void read_vdso(struct code_files *files, struct code_file *file)
{
    Elf64_Ehdr *header = (Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);

    if (header && !files->vdso)
        files->vdso = elf_memory((char *)header,
                                 header->e_shoff + (size_t)header->e_shnum * header->e_shentsize);
    if (files->vdso)
        read_code(file, files->vdso);
}

static struct elf_image *open_if_same(const struct code_file *file, const char *path)
{
    struct elf_image *image = elf_image_open(path);

    if (image && image->status.st_ino != file->inode)
        g_clear_pointer(&image, elf_image_free);
    return image;
}

/* The process may have ended, or its program may have been replaced. */
static void read_file(struct code_files *files, struct code_file *file, pid_t pid)
{
    g_autofree char *through_process = procfs_path(pid, file->path);
    g_autofree char *executable = procfs_path(pid, "");
    struct fxt_bytes build_id = {0};

    if (!(file->image = open_if_same(file, through_process)) &&
        !(file->image = open_if_same(file, file->path)) &&
        !(file->image = open_if_same(file, executable)))
        return;
    build_id.size = (size_t)MAX(dwelf_elf_gnu_build_id(file->image->elf, &build_id.data), 0);
    /* The loader may know it by another name, and that module is then shared with the calls. */
    if (!(file->module = symbol_registry_find_build(files->symbols, file->image->build_id)))
        file->module =
            symbol_registry_module(files->symbols, file->path, build_id, dup(file->image->fd));
    read_code(file, file->image->elf);
    elf_image_close(file->image);
}

bool code_files_locate(struct code_files *files, struct code_file *file, pid_t pid, uint64_t offset,
                       uint64_t *address)
{
    if (!file->was_tried && file->is_vdso)
        read_vdso(files, file);
    else if (!file->was_tried)
        read_file(files, file, pid);
    file->was_tried = true;
    for (guint i = 0; file->segments && i < file->segments->len; i++) {
        const GElf_Phdr *part = &g_array_index(file->segments, GElf_Phdr, i);
        *address = offset - part->p_offset + part->p_vaddr;
        if (offset - part->p_offset < part->p_filesz)
            return true;
    }
    return false;
}
