/* Tells the system's runtime libraries from a program's own modules, by their paths. */
#ifndef SUPPORT_MODULE_KIND_H
#define SUPPORT_MODULE_KIND_H

enum module_kind {
    MODULE_ORDINARY,
    MODULE_C_LIBRARY, /* libc or libpthread */
    MODULE_RUNTIME,   /* any other part of the runtimes of C, C++ and the sanitizers */
    MODULE_LOADER,    /* the dynamic loader or the vdso */
    MODULE_OURS,      /* libfxtprof.so */
};

enum module_kind module_kind_of(const char *path);

#endif
