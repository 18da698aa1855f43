#include "analysis/perfetto/stack_joiner.h"

struct stack_joiner stack_joiner_new(const struct profile *profile, bool keeps_addresses)
{
    struct profile *joined = profile_new();
    joined->run.start_ns = profile->run.start_ns;
    g_array_append_vals(joined->modules, profile->modules->data, profile->modules->len);
    return (struct stack_joiner){profile,
                                 joined,
                                 profile_builder_new(joined),
                                 keeps_addresses,
                                 function_names_new(profile),
                                 {PROFILE_NONE, 0},
                                 g_new0(struct joined_frame, profile->frames->len)};
}

void stack_joiner_clear(struct stack_joiner *joiner)
{
    g_free(joiner->frames);
    function_names_free(joiner->names);
    profile_builder_free(joiner->builder);
    profile_free(joiner->joined);
}

void stack_joiner_set_root(struct stack_joiner *joiner, const char *name)
{
    const struct profile_frame root = {PROFILE_NONE, {name, .module = PROFILE_NONE}};
    joiner->root = (struct joined_frame){profile_builder_frame(joiner->builder, &root), 1};
    for (unsigned i = 0; i < joiner->profile->frames->len; i++)
        joiner->frames[i].depth = 0;
}

/* Lines are dropped, because Perfetto does not show them. */
static struct joined_frame join_frame(const struct stack_joiner *joiner, struct joined_frame caller,
                                      uint32_t index)
{
    const struct profile_symbol *symbol =
        &PROFILE_ROW(joiner->profile->frames, frame, index)->symbol;
    const struct named_symbol *function = joiner->names->of_frame[index];
    if (caller.depth == MAX_JOINED_FRAMES)
        caller.frame = PROFILE_ROW(joiner->joined->frames, frame, caller.frame)->caller;
    const struct profile_frame plain = {
        .caller = caller.frame,
        .symbol = {function->label, NULL, 0, symbol->module,
                   joiner->keeps_addresses ? symbol->address : function->start}};
    return (struct joined_frame){profile_builder_frame(joiner->builder, &plain),
                                 MIN(caller.depth + 1, MAX_JOINED_FRAMES)};
}

uint32_t stack_joiner_add(struct stack_joiner *joiner, uint32_t stack)
{
    if (stack != PROFILE_NONE && joiner->frames[stack].depth > 0)
        return joiner->frames[stack].frame;
    g_autoptr(GArray) path = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (; stack != PROFILE_NONE && joiner->frames[stack].depth == 0;
         stack = PROFILE_ROW(joiner->profile->frames, frame, stack)->caller)
        g_array_append_val(path, stack);
    struct joined_frame joined = stack == PROFILE_NONE ? joiner->root : joiner->frames[stack];
    for (unsigned i = path->len; i-- > 0;) {
        const uint32_t index = g_array_index(path, uint32_t, i);
        joined = joiner->frames[index] = join_frame(joiner, joined, index);
    }
    return joined.frame;
}
