#include "analysis/views/sampled_share.h"

#include "analysis/views/function_names.h"
#include "support/format_number.h"

/* Returns the innermost timed function of each frame's stack, or PROFILE_NONE. */
static uint32_t *owners_of_frames(const struct profile *profile)
{
    struct function_names *names = function_names_new(profile);
    g_autoptr(GHashTable) rows = g_hash_table_new(NULL, NULL);
    uint32_t *owners = g_new(uint32_t, profile->frames->len);

    for (unsigned i = 0; i < profile->functions->len; i++)
        g_hash_table_insert(rows, (void *)names->of_function[i], GUINT_TO_POINTER(i));
    for (unsigned i = 0; i < profile->frames->len; i++) {
        const uint32_t caller = PROFILE_ROW(profile->frames, frame, i)->caller;
        void *row;
        if (g_hash_table_lookup_extended(rows, names->of_frame[i], NULL, &row))
            owners[i] = GPOINTER_TO_UINT(row);
        else
            owners[i] = caller < i ? owners[caller] : PROFILE_NONE;
    }
    function_names_free(names);
    return owners;
}

double *sampled_shares(const struct profile *profile)
{
    double *shares = g_new0(double, profile->functions->len);

    if (profile->samples->len == 0)
        return shares;
    g_autofree uint32_t *owners = owners_of_frames(profile);
    g_autofree uint64_t *ns = g_new0(uint64_t, profile->functions->len);
    uint64_t all_ns = 0;
    for (unsigned i = 0; i < profile->samples->len; i++) {
        const struct profile_sample *sample = PROFILE_ROW(profile->samples, sample, i);
        if (sample->stack == PROFILE_NONE ||
            g_strcmp0(PROFILE_ROW(profile->frames, frame, sample->stack)->symbol.name,
                      PROFILE_OWN_FRAME) == 0)
            continue;
        all_ns += sample->cpu_ns;
        if (owners[sample->stack] != PROFILE_NONE)
            ns[owners[sample->stack]] += sample->cpu_ns;
    }
    for (unsigned i = 0; i < profile->functions->len; i++)
        shares[i] = percent_of(ns[i], all_ns);
    return shares;
}
