/* The runtime's pthread keys. A C library that dlmopen loads numbers its keys from 0 again, though
 * all keep their values in one array of the thread. So ours take the highest numbers that need no
 * allocation, and are reserved in each such library. */
#ifndef LIBPROFILE_LOADER_THREAD_KEYS_H
#define LIBPROFILE_LOADER_THREAD_KEYS_H

#include <link.h>
#include <pthread.h>
#include <stdbool.h>

/* As pthread_key_create, for at most two keys. Returns false if there is none to have. */
bool thread_key_create(pthread_key_t *key, void (*destructor)(void *));

/* Creates the same keys in another C library, whose threads then run the destructors too. */
void thread_keys_share(const struct link_map *libc);

#endif
