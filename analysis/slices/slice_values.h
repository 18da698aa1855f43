/* The values of the calls in a trace, as text. They may be as many as the slices, so they are
 * sorted on disk too, and are looked up in the order of the walk. */
#ifndef ANALYSIS_SLICES_SLICE_VALUES_H
#define ANALYSIS_SLICES_SLICE_VALUES_H

#include <glib.h>

#include "fxt/record.h"

struct slice_values;

struct slice_values *slice_values_new(void);

/* Accepts NULL. */
void slice_values_free(struct slice_values *values);

/* `record` begins a slice. It is ignored unless it is a call that has values. */
void slice_values_add(struct slice_values *values, uint32_t thread, uint32_t label,
                      const struct fxt_record *record);

struct slice;

/* Returns what call_text_append_values gives for the slice, or NULL. It is valid until the next
 * call. Ask for slices in the order in which they are entered. */
const char *slice_values_find(struct slice_values *values, const struct slice *slice,
                              GError **error);

#endif
