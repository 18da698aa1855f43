/* Tells the manager which files are mapped where. */
#ifndef LIBPROFILE_PROCESS_MODULES_H
#define LIBPROFILE_PROCESS_MODULES_H

#include <elf.h>
#include <stdbool.h>
#include <stdint.h>

/* What it points to lasts for as long as the module is loaded. */
struct loaded_module {
    uint64_t start, end, bias;
    const Elf64_Phdr *segments;
    unsigned segment_count;
    bool is_in_other_namespace; /* dlmopen has loaded it */
};

/* The module's first segment of that type, and where that is loaded; or NULL. */
const Elf64_Phdr *module_segment(const struct loaded_module *module, uint32_t type);
void *module_contents(const struct loaded_module *module, uint32_t type);

/* Reports what was loaded or unloaded since the last call. It takes the loader's lock, so call it
 * only where the program is taking that anyway. */
void modules_publish_changes(void);

/* Reports every loaded module, to a session that has just been joined. */
void modules_publish_all(void);

/* These give each reported module once for each time that it is loaded, and take the loader's lock
 * too. The first is for the _init of the module that contains the address, the second gives any,
 * and the third any of dlmopen's. They return false if there is none to give. */
bool modules_take_starting(uint64_t address, struct loaded_module *module);
bool modules_take_new(struct loaded_module *module);
bool modules_take_from_other_namespace(struct loaded_module *module);

/* How many modules have ever been loaded, in any namespace. It takes the loader's lock too. */
uint64_t modules_count_loads(void);

/* Has each unload reported to `callback` too, with the loader's lock held. Call it at start-up. */
void modules_on_unload(void (*callback)(uint64_t start));

#endif
