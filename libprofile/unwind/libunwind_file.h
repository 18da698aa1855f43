/* Chooses the file from which libunwind is loaded. */
#ifndef LIBPROFILE_UNWIND_LIBUNWIND_FILE_H
#define LIBPROFILE_UNWIND_LIBUNWIND_FILE_H

/* Returns the name to give to dlopen: the path of the bundle's copy if this library is part of a
 * bundle, and otherwise the soname. It takes the loader's lock, and is for one thread at a time. */
const char *libunwind_file(void);

#endif
