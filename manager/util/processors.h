#ifndef MANAGER_UTIL_PROCESSORS_H
#define MANAGER_UTIL_PROCESSORS_H

/* How many processors the manager may run on, or 0 if it cannot tell. */
unsigned usable_processors(void);

#endif
