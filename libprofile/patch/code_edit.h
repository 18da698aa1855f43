/* Changes a module's code in a copy, and then moves the changed pages over the running code. Each
 * run of adjacent pages changes at one instant, so no thread sees half of an instruction, and the
 * code is never writable.
 *
 * The copy is a private mapping of the module's file where possible, so that /proc, debuggers and
 * other profilers still know the code. The caller must hold the code lock. */
#ifndef LIBPROFILE_PATCH_CODE_EDIT_H
#define LIBPROFILE_PATCH_CODE_EDIT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A loaded segment of code, in whole pages. */
struct code_segment {
    uint64_t start, end, file_offset;
    int protection;
    uint64_t file_start; /* where the file's first page is mapped, if that is never changed; or 0 */
};

struct code_edit {
    struct code_segment segment;
    uint64_t page_size;
    bool is_locked; /* in memory */
    uint8_t *copy;
    bool *is_copied; /* for each page */
};

struct edit_result {
    bool has_changed;
    long error; /* 0, or the -errno at which it stopped; earlier runs have then changed */
};

/* Returns false if there is no memory. Otherwise code_edit_commit must follow. */
bool code_edit_begin(struct code_edit *edit, struct code_segment segment);

/* Whether the addresses lie in the segment, on pages that the program has not made writable. */
bool code_edit_may_change(const struct code_edit *edit, uint64_t start, uint64_t end);

/* Makes those addresses part of one run, and returns where the copy has `start`. */
uint8_t *code_edit_open(const struct code_edit *edit, uint64_t start, uint64_t end);

/* Frees the edit, and adds to the result. */
void code_edit_commit(const struct code_edit *edit, struct edit_result *result);

#endif
