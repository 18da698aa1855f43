/* Names the addresses in an LTTng-UST trace, from its events about what each process has loaded. */
#ifndef FORMATS_CTF_MODULES_H
#define FORMATS_CTF_MODULES_H

#include "formats/events/flat_event.h"
#include "formats/events/function_table.h"

/* Sets the name, and the source if known, of the function at an address of an ELF file. The build
 * id is hex, or empty. Returns why the file cannot be read, or NULL. */
struct ctf_symbols {
    const char *(*describe)(void *context, const char *path, const char *build_id, uint64_t address,
                            GString *name, GString *source);
    void *context;
};

struct ctf_modules;

/* The arguments must outlive it. */
struct ctf_modules *ctf_modules_new(const struct ctf_symbols *symbols,
                                    struct function_table *functions, GPtrArray *notes);
void ctf_modules_free(struct ctf_modules *modules);

/* Records a module if the event describes one, and ignores any other event. */
void ctf_modules_feed(struct ctf_modules *modules, uint64_t pid, const struct flat_event *event);

/* Returns the function at an address, never NULL. One in no known module is named by its
 * address. */
const struct named_function *ctf_modules_function(struct ctf_modules *modules, uint64_t pid,
                                                  uint64_t address);

#endif
