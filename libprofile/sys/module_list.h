/* The loader's list of modules. A child that is forked while another thread walks the list finds
 * it locked for good, and hangs in its first dlopen. So our walks and forks wait for each other. */
#ifndef LIBPROFILE_SYS_MODULE_LIST_H
#define LIBPROFILE_SYS_MODULE_LIST_H

#include <link.h>
#include <stdbool.h>

/* The runtime calls this instead of dl_iterate_phdr. Calls may nest. */
int module_list_walk(int (*callback)(struct dl_phdr_info *, size_t, void *), void *argument);

void module_list_before_fork(void);
void module_list_after_fork(bool in_child);

#endif
