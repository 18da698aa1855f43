/* The modules and functions of a whole session. Each is registered once, however many processes map
 * it, and lives as long as the session. Safe on any thread. */
#ifndef MANAGER_MODULES_SYMBOL_REGISTRY_H
#define MANAGER_MODULES_SYMBOL_REGISTRY_H

#include <glib.h>
#include <stdatomic.h>
#include <stdint.h>

#include "analysis/profile/profile.h"
#include "fxt/write/writer.h"
#include "manager/util/diagnostics.h"
#include "protocol/settings.h"
#include "support/module_kind.h"
#include "symbolizer/symbolizer.h"

struct module {
    uint32_t id; /* also its row in the profile */
    char *path;
    enum module_kind kind;
    GBytes *build_id;
    char *build_id_hex;
    struct symbol_file *file;        /* use it only under the registry's lock */
    bool is_executable;              /* of some traced process; under that lock too */
    GHashTable *functions;           /* by address */
    struct hook_finder *hook_finder; /* NULL until the main thread needs it */
};

struct function {
    uint32_t id;
    atomic_bool has_values; /* some call of it has had them */
    struct profile_symbol symbol;
    /* Where the hooks say that it is. That differs from the symbol's place if it is a PLT entry. */
    struct module *entry_module;
    uint64_t entry_address;
    struct fxt_slice_template slice; /* for whichever thread is writing the archive */
};

struct symbol_registry {
    GMutex lock;
    struct symbolizer *symbolizer;
    GHashTable *modules_by_file;
    GHashTable *imports;            /* functions, by their PLT entry and their library */
    GPtrArray *modules, *functions; /* by id */
    struct function *unknown;       /* stands for any call whose function cannot be known */
};

struct symbol_registry *symbol_registry_new(const struct settings *settings);
void symbol_registry_free(struct symbol_registry *symbols);

/* Finds or adds a module. The registry closes `fd`, which may be -1. */
struct module *symbol_registry_module(struct symbol_registry *symbols, const char *path,
                                      struct fxt_bytes build_id, int fd);

void symbol_registry_mark_executable(struct symbol_registry *symbols, struct module *module);

/* Returns a module that has this build id, in hex, or NULL. */
struct module *symbol_registry_find_build(struct symbol_registry *symbols, const char *build_id);

/* Finds or adds a function, by its address in the module's file. */
struct function *symbol_registry_function(struct symbol_registry *symbols, struct module *module,
                                          uint64_t address);

/* A non-PIE program's PLT entry, and the function that it stands for. */
struct import {
    struct module *program, *library;
    uint64_t entry, address; /* in their files */
};

/* Finds or adds the function, as one of the library's. */
struct function *symbol_registry_import(struct symbol_registry *symbols,
                                        const struct import *import);

/* For a return address where an exception has landed: how many calls, inlined ones included, are
 * still alive in its frame. Returns 0 if that is not known, or if the compiler runs the exit hooks
 * of the dead ones. */
unsigned symbol_registry_live_calls(struct symbol_registry *symbols, struct module *module,
                                    uint64_t return_address);

struct function *symbol_registry_function_by_id(struct symbol_registry *symbols, uint32_t id);

/* Fills in the profile's table of modules. */
void symbol_registry_export(struct symbol_registry *symbols, struct profile *profile);

/* Warns of each module whose debug information could not all be read. */
void symbol_registry_report(struct symbol_registry *symbols, struct diagnostics *diagnostics);

#endif
