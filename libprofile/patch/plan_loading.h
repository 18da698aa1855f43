/* Copies a plan from the shared memory to a stub area near its module, and relocates it. */
#ifndef LIBPROFILE_PATCH_PLAN_LOADING_H
#define LIBPROFILE_PATCH_PLAN_LOADING_H

#include <stddef.h>

#include "protocol/patch_plan.h"

struct loaded_plan {
    enum patch_outcome outcome;
    struct plan_header
        *header; /* executable and read-only; NULL unless the outcome is PATCH_DONE */
    size_t size; /* for munmap */
};

struct loaded_plan plan_load(const struct plan_grant *grant, uint64_t bias,
                             const void *const hooks[STUB_HOOKS]);

#endif
