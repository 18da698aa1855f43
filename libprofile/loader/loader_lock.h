/* The lock that dlopen and dlclose hold from start to end. While we hold it, no other thread has a
 * module half loaded, and none can unload one. It is recursive. */
#ifndef LIBPROFILE_LOADER_LOADER_LOCK_H
#define LIBPROFILE_LOADER_LOADER_LOCK_H

/* Calls the function with the lock held. It clears dlerror, so call it only where the program's own
 * call of the loader does that too. */
void loader_lock_run(void (*function)(void));

#endif
