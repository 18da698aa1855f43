/* Tells the code of the languages' own libraries from the program's. Reports look through the
 * former to find the function that waited or allocated. */
#ifndef SUPPORT_LIBRARY_CODE_H
#define SUPPORT_LIBRARY_CODE_H

#include <stdbool.h>

enum code_owner {
    CODE_OF_PROGRAM,          /* or of any library that is not listed here */
    CODE_OF_SYSTEM,           /* libc, the loader, OpenMP's runtimes, the sanitizers, or fxtprof */
    CODE_OF_STANDARD_LIBRARY, /* of C++ or Rust, wherever it was inlined or linked */
};

/* Judges a frame by its function's demangled name, its source file and its module's path. Each may
 * be NULL. */
enum code_owner code_owner_of(const char *name, const char *file, const char *module_path);

/* Whether the function exists to call one of the program, as a thread or a std::function. That is
 * often inlined into it. So a frame without debug information counts as the program's. */
bool is_standard_invoker(const char *name);

/* Whether this outermost namespace, or crate, belongs to the standard library. */
bool is_standard_namespace(const char *name, bool is_rust);

#endif
