/* Nothing here may open a module, even with RTLD_NOLOAD: that would run its constructors early. */
#include "instrument/imports/lazy_imports.h"

#include <dlfcn.h>
#include <stddef.h>

#include "libprofile/loader/namespaces.h"
#include "libprofile/sys/late_binding.h"

static void *definition_in(const struct link_map *module, const struct lazy_import *import)
{
    if (!module)
        return NULL;
    const struct dynamic_section section = dynamic_section_of(module);
    return dynamic_symbol_address(
        section, dynamic_symbol_for_import(section, import->name, import->version));
}

static bool is_libc_or_before(const struct link_map *module)
{
    const struct link_map *libc = namespace_libc(module);

    while (module && module != libc)
        module = module->l_next;
    return module;
}

/* The modules up to the C library came with the namespace, and search its list in order. A later
 * one may have RTLD_DEEPBIND, so its choice among several definitions is not known. */
static void *look_up_in_namespace(const struct lazy_import *import, bool *is_in_doubt)
{
    void *found = NULL;

    for (const struct link_map *module = namespace_first(import->module); module;
         module = module->l_next) {
        void *address = definition_in(module, import);
        if (address && is_libc_or_before(import->module))
            return address;
        if (address && found) {
            *is_in_doubt = true;
            return NULL;
        }
        found = address ? address : found;
    }
    return found;
}

/* dlsym ignores the import's version, and dlvsym passes over a definition that has none. */
static void *ask_loader(const void *handle, const struct lazy_import *import)
{
    const void *first = dlsym((void *)handle, import->name);
    void *found = definition_in(module_at(first), import);

    if (!found && import->version)
        found = dlvsym((void *)handle, import->name, import->version);
    (void)dlerror();
    return found;
}

/* RTLD_NEXT leaves out the executable, and what was preloaded before us. */
static void *look_up_globally(const struct lazy_import *import)
{
    for (const struct link_map *module = _r_debug.r_map; module && module->l_ld != _DYNAMIC;
         module = module->l_next) {
        void *address = definition_in(module, import);
        if (address)
            return address;
    }
    return ask_loader(RTLD_NEXT, import);
}

/* At the first call, the loader would make the definer outlast the importing module. RTLD_DEFAULT
 * makes it outlast us. */
static void keep_definer_loaded(const struct lazy_import *import)
{
    if (!dlsym(RTLD_DEFAULT, import->name))
        (void)dlerror();
}

static void *look_up_from_root(const struct lazy_import *import)
{
    void *local = ask_loader(import->scope.root, import);
    void *global = local && import->scope.is_deep ? NULL : look_up_globally(import);

    if (global && global != local)
        keep_definer_loaded(import);
    return global ? global : local;
}

void *lazy_import_target(const struct lazy_import *import, bool *is_in_doubt)
{
    if (import->scope.is_other_namespace)
        return look_up_in_namespace(import, is_in_doubt);
    const unsigned definitions = definitions_elsewhere(import->name);

    if (definitions == 0)
        return NULL;
    if (import->scope.root)
        return look_up_from_root(import);
    if (definitions == 1)
        return definition_in(module_at(late_binding(import->name, NULL, NULL)), import);
    void *global = look_up_globally(import);
    *is_in_doubt = !global;
    return global;
}
