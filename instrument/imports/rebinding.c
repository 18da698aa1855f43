#include "instrument/imports/rebinding.h"

#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "instrument/imports/import_hooks.h"
#include "instrument/imports/other_libc.h"
#include "libprofile/arch/relocations.h"
#include "libprofile/loader/namespaces.h"
#include "libprofile/sys/find_object.h"
#include "libprofile/sys/late_binding.h"
#include "protocol/kernel.h"

struct rebinding {
    const struct link_map *module, *runtime;
    struct lookup_scope scope;
    struct dl_phdr_info segments;
    /* The pages that the loader has made read-only, once we have had to make them writable. */
    uint64_t unprotected_start, unprotected_size;
};

/* A name that we have a hook for. */
struct import {
    const char *name; /* our own copy, which outlasts the module's */
    void *exported;
    const struct import_hook *hook;
};

static bool is_ordinary(struct lookup_scope scope)
{
    return !scope.is_other_namespace && !scope.is_deep;
}

static bool find_import(const struct rebinding *job, const char *name, struct import *import)
{
    const struct import_hook *hook = import_hook_named(name);

    if (!hook && is_ordinary(job->scope))
        return false;
    const struct dynamic_section own = dynamic_section_of(job->runtime);
    const Elf64_Sym *symbol = dynamic_symbol_find(own, name);
    if (symbol && ELF64_ST_TYPE(symbol->st_info) == STT_FUNC) {
        *import = (struct import){dynamic_symbol_name(own, symbol),
                                  (void *)(own.bias + symbol->st_value), hook};
        return !is_ordinary(job->scope);
    }
    *import = (struct import){hook ? hook->name : NULL, NULL, hook};
    return hook;
}

static void *target_of(const struct rebinding *job, const struct import *import,
                       const Elf64_Rela *relocation, void *held)
{
    /* Until its first call, a lazy import leads to the module's own PLT. */
    if (ELF64_R_TYPE(relocation->r_info) != RELOCATION_CALL || module_at(held) != job->module ||
        held == module_export(job->module, import->name))
        return held;
    const struct lazy_import lazy = {
        job->module, job->scope, import->name,
        dynamic_version_of(dynamic_section_of(job->module), relocation)};
    bool is_in_doubt = false;
    void *target = lazy_import_target(&lazy, &is_in_doubt);

    if (is_in_doubt && import->hook)
        import_hooks_report_failure();
    return target;
}

/* Without a C++ runtime in the global scope, our operators call malloc, and not a library's own. */
static bool export_calls(const struct import *import, const void *target)
{
    return strncmp(import->name, "_Z", 2) != 0 && late_binding(import->name, NULL, NULL) == target;
}

static void *replacement_for(const struct rebinding *job, const struct import *import, void *target)
{
    if (import->exported && !job->scope.is_other_namespace && export_calls(import, target))
        return import->exported;
    if (import->hook)
        return import_hook_bind(import->hook, target, job->module);
    return job->scope.is_other_namespace ? other_libc_bind(import->name, target, import->exported)
                                         : target;
}

static bool make_writable(struct rebinding *job, uint64_t address)
{
    const uint64_t page_mask = -getauxval(AT_PAGESZ);
    const Elf64_Phdr *parts = job->segments.dlpi_phdr;
    bool is_data = false;

    for (const Elf64_Phdr *part = parts; part < parts + job->segments.dlpi_phnum; part++) {
        const uint64_t start = job->module->l_addr + part->p_vaddr, end = start + part->p_memsz;
        if (address < start || address >= end)
            continue;
        is_data |= part->p_type == PT_LOAD && part->p_flags & PF_W;
        if (part->p_type != PT_GNU_RELRO || address >= (end & page_mask) || job->unprotected_size)
            continue;
        job->unprotected_start = start & page_mask;
        const uint64_t size = (end & page_mask) - job->unprotected_start;
        if (KERNEL(mprotect, job->unprotected_start, size, PROT_READ | PROT_WRITE) != 0)
            return false;
        job->unprotected_size = size;
    }
    return is_data;
}

static void rebind(struct rebinding *job, const struct import *import, const Elf64_Rela *relocation)
{
    void **slot = (void **)(job->module->l_addr + relocation->r_offset);

    if ((uintptr_t)slot % sizeof *slot != 0 || !*slot || is_in_runtime((uint64_t)*slot))
        return;
    void *target = target_of(job, import, relocation, *slot);
    void *replacement = target ? replacement_for(job, import, target) : NULL;
    if (replacement == target)
        return;
    if (make_writable(job, (uint64_t)slot))
        __atomic_store_n(slot, replacement, __ATOMIC_RELEASE);
    else
        import_hooks_report_failure();
}

static void rebind_list(struct rebinding *job, struct relocation_list list)
{
    const struct dynamic_section section = dynamic_section_of(job->module);
    const Elf64_Sym *symbols = dynamic_table(section, DT_SYMTAB);
    const char *names = dynamic_table(section, DT_STRTAB);
    struct import import;

    for (const Elf64_Rela *next = list.start; next && next < list.end; next++) {
        const uint64_t type = ELF64_R_TYPE(next->r_info);
        if ((type == RELOCATION_CALL || type == RELOCATION_GOT || type == RELOCATION_POINTER) &&
            find_import(job, names + symbols[ELF64_R_SYM(next->r_info)].st_name, &import))
            rebind(job, &import, next);
    }
}

void rebind_imports(const struct link_map *module, struct lookup_scope scope)
{
    struct rebinding job = {module, module_at(__ehdr_start), scope};

    if (module == job.runtime || !namespace_describe(module, &job.segments))
        return;
    const struct dynamic_section section = dynamic_section_of(module);
    const Elf64_Dyn *relative = dynamic_entry(section, DT_RELACOUNT);
    struct relocation_list data = dynamic_relocations(section, DT_RELA, DT_RELASZ);

    /* Most have no symbol, and come first. */
    if (relative && data.start)
        data.start += relative->d_un.d_val;
    rebind_list(&job, data);
    rebind_list(&job, dynamic_relocations(section, DT_JMPREL, DT_PLTRELSZ));
    if (job.unprotected_size)
        KERNEL(mprotect, job.unprotected_start, job.unprotected_size, PROT_READ);
}
