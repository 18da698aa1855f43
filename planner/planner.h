/* Plans the patching of a module's functions, from its file alone. Any content of the file is safe.
 * A function is left alone unless the planner can account for all of its code. docs/architecture.md
 * describes the method, and protocol/patch_plan.h the result. Safe on any thread. */
#ifndef PLANNER_PLANNER_H
#define PLANNER_PLANNER_H

#include "planner/input/function_symbol.h"
#include "planner/input/module_code.h"
#include "planner/input/wanted_capture.h"
#include "protocol/patch_plan.h"

/* A function that is to have a detour, whether it is chosen or not. */
struct wanted_detour {
    uint64_t address;
    uint32_t id; /* for its struct plan_detour */
};

struct plan_request {
    const struct elf_image *image;
    GArray *symbols; /* of struct function_symbol, by address */
    /* Whether to patch the function that starts there. NULL chooses all. It is called on the
     * caller's thread. */
    bool (*is_chosen)(void *context, uint64_t address);
    void *context;
    unsigned threads;      /* how many may decode at once; at least 1 */
    const GArray *detours; /* of struct wanted_detour, one for each address; or NULL */
    /* From the address of a chosen function to its struct wanted_capture; or NULL. */
    GHashTable *captures;
};

/* A chosen function that cannot be patched. One that calls the compiler's hooks is not listed. */
struct unpatched_function {
    uint64_t address;
    const char *reason; /* static; it completes "left alone because ..." */
};

struct plan {
    GBytes *bytes;    /* NULL if no function is patched */
    unsigned patched; /* to record their calls or values */
    /* The first that cannot have its detour. Its reason is NULL if all have. */
    struct unpatched_function failed_detour;
    GArray *unpatched;   /* of struct unpatched_function, by address */
    GArray *uncaptured;  /* of uint64_t: those that have their calls, but not their values */
    uint64_t code_bytes; /* how much was analysed */
};

/* Returns NULL if the module must be left alone as a whole. The message of `error` then completes
 * "... was not patched: ". */
struct plan *plan_new(const struct plan_request *request, GError **error);
void plan_free(struct plan *plan);

/* The same for code that has been read already. The request's image is not used. */
struct plan *plan_for_code(const struct module_code *module, const struct plan_request *request,
                           GError **error);

#endif
