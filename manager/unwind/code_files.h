/* The files whose code is mapped in sampled processes. Each is opened when a stack first reaches
 * it, and only once in a session. They serve one thread at a time. */
#ifndef MANAGER_UNWIND_CODE_FILES_H
#define MANAGER_UNWIND_CODE_FILES_H

#include <sys/types.h>

#include "manager/modules/symbol_registry.h"
#include "manager/unwind/frame_rules.h"
#include "support/module_kind.h"

struct code_file {
    char *path; /* as the kernel gave it */
    uint64_t inode;
    bool was_tried, is_vdso, is_ours;

    /* Each is NULL if it cannot be read. The vdso has no module. */
    struct elf_image *image;
    struct module *module;
    struct frame_rules *rules;
    GArray *segments; /* of GElf_Phdr: those with code */
};

struct code_files;

struct code_files *code_files_new(struct symbol_registry *symbols);
void code_files_free(struct code_files *files);

/* Returns NULL for a mapping that has no file, and is not the vdso. */
struct code_file *code_files_get(struct code_files *files, const char *path, uint64_t inode);

/* The same for a file that the runtime has announced. */
struct code_file *code_files_of_module(struct code_files *files, struct module *module);

/* Opens the file if need be, through a process that has it mapped. Returns false if it cannot be
 * read, or has no code at that offset. */
bool code_files_locate(struct code_files *files, struct code_file *file, pid_t pid, uint64_t offset,
                       uint64_t *address);

#endif
