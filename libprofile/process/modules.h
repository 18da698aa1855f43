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
    const char *path;
};

/* Reports what was loaded or unloaded since the last call. It takes the loader's lock, so call it
 * only where the program is taking that anyway. */
void modules_publish_changes(void);

/* Reports every loaded module, to a session that has just been joined. */
void modules_publish_all(void);

/* Gives each reported module once: the one that contains the address, or any for 0. Returns false
 * if there is no such module left. It takes the loader's lock too. */
bool modules_take_new(uint64_t address, struct loaded_module *module);

/* Has each unload reported to `callback` too, with the loader's lock held. Call it at start-up. */
void modules_on_unload(void (*callback)(uint64_t start));

/* Call these around a fork. Publishing holds the loader's lock while it waits for the manager, and
 * a child forked then would find it locked for good. So each waits for the other. */
void modules_before_fork(void);
void modules_after_fork(bool in_child);

#endif
