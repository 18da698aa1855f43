#include "analysis/views/through.h"

#include "analysis/profile/profile_builder.h"

enum code_owner profile_code_owner(const struct profile *profile,
                                   const struct profile_symbol *symbol)
{
    return code_owner_of(symbol->name, symbol->file, profile_module_path(profile, symbol));
}

/* Replaces each stack in one table with what `visit` returns for it. */
static void visit_stacks(struct profile *profile, enum schema_table_id id,
                         uint32_t (*visit)(uint32_t stack, void *context), void *context)
{
    const struct schema_table *table = &schema_tables[id];

    for (const struct schema_field *field = table->fields;
         field < table->fields + table->field_count; field++) {
        if (field->type != SCHEMA_REFERENCE || field->target != SCHEMA_FRAMES)
            continue;
        for (unsigned i = 0; i < schema_row_count(profile, id); i++) {
            void *row = schema_row(profile, id, i);
            if (schema_get(field, row) != PROFILE_NONE)
                schema_set(field, row, visit((uint32_t)schema_get(field, row), context));
        }
    }
}

static uint32_t redirect(uint32_t stack, void *new_frames)
{
    return ((const uint32_t *)new_frames)[stack];
}

/* The frames' own references to their callers are left out. */
static void visit_rows(struct profile *profile, uint32_t (*visit)(uint32_t stack, void *context),
                       void *context)
{
    for (enum schema_table_id id = 0; id < SCHEMA_TABLES; id++)
        if (id != SCHEMA_FRAMES)
            visit_stacks(profile, id, visit, context);
}

void profile_redirect_stacks(struct profile *profile, const uint32_t *new_frames)
{
    visit_rows(profile, redirect, (void *)new_frames);
}

/* Frees the profile, and returns one in which the rows that have become equal are one. */
static struct profile *join_rows(struct profile *profile)
{
    struct profile *joined = profile_new();

    profile_add(joined, profile);
    profile_free(profile);
    return joined;
}

static void remove_frames(struct profile *profile, const bool *chosen, bool keeps_outermost)
{
    g_autofree uint32_t *new_frames = g_new(uint32_t, profile->frames->len + 1);
    uint32_t kept = 0;

    for (unsigned i = 0; i < profile->frames->len; i++) {
        const struct profile_frame frame = *PROFILE_ROW(profile->frames, frame, i);
        if (chosen[i] && (frame.caller != PROFILE_NONE || !keeps_outermost)) {
            new_frames[i] = frame.caller == PROFILE_NONE ? PROFILE_NONE : new_frames[frame.caller];
        } else {
            *PROFILE_ROW(profile->frames, frame, kept) = frame;
            new_frames[i] = kept++;
        }
    }
    g_array_set_size(profile->frames, kept);
    for (enum schema_table_id id = 0; id < SCHEMA_TABLES; id++)
        visit_stacks(profile, id, redirect, new_frames);
}

static uint32_t mark_used(uint32_t stack, void *is_unused)
{
    ((bool *)is_unused)[stack] = false;
    return stack;
}

void profile_drop_unused_frames(struct profile *profile)
{
    g_autofree bool *is_unused = g_new(bool, profile->frames->len + 1);

    memset(is_unused, true, profile->frames->len);
    visit_rows(profile, mark_used, is_unused);
    for (unsigned i = profile->frames->len; i-- > 0;) {
        const uint32_t caller = PROFILE_ROW(profile->frames, frame, i)->caller;
        if (!is_unused[i] && caller != PROFILE_NONE)
            is_unused[caller] = false;
    }
    remove_frames(profile, is_unused, false);
}

/* The hooks of calls that are no longer counted become a stall, which correction also takes off. */
static void charge(const struct profile_run *run, struct profile_node *caller,
                   const struct profile_node *node)
{
    const unsigned __int128 hook_ps =
        (unsigned __int128)run->probe_inside_ps + run->probe_outside_ps;

    caller->self_ns += node->self_ns;
    caller->stall_self_ns += node->stall_self_ns + (uint64_t)(hook_ps * node->calls / 1000);
}

static void remove_nodes(struct profile *profile, const bool *chosen)
{
    g_autofree uint32_t *new_nodes = g_new(uint32_t, profile->nodes->len + 1);
    uint32_t kept = 0;

    for (unsigned i = 0; i < profile->nodes->len; i++) {
        struct profile_node node = *PROFILE_ROW(profile->nodes, node, i);
        if (node.parent != PROFILE_NONE)
            node.parent = new_nodes[node.parent];
        if (node.parent != PROFILE_NONE && node.function != PROFILE_FOLDED &&
            chosen[node.function]) {
            new_nodes[i] = node.parent;
            charge(&profile->run, PROFILE_ROW(profile->nodes, node, node.parent), &node);
        } else {
            *PROFILE_ROW(profile->nodes, node, kept) = node;
            new_nodes[i] = kept++;
        }
    }
    if (kept < profile->nodes->len)
        g_array_set_size(profile->edges, 0);
    g_array_set_size(profile->nodes, kept);
}

struct profile *profile_see_through(struct profile *profile, const bool *frames,
                                    const bool *functions)
{
    remove_frames(profile, frames, true);
    if (functions)
        remove_nodes(profile, functions);
    return join_rows(profile);
}

/* What is left of a stack without the standard library's frames. */
struct shortened_stack {
    uint32_t frame;
    bool has_program;
};

/* `owners` remembers the answers, since a profile has many frames for each address. */
static enum code_owner owner_of_frame(const struct profile *profile, GHashTable *owners,
                                      const struct profile_symbol *symbol)
{
    const struct known_owner {
        struct profile_symbol symbol;
        enum code_owner owner;
    } *known = g_hash_table_lookup(owners, symbol->name);

    if (!known || known->symbol.file != symbol->file || known->symbol.module != symbol->module) {
        const struct known_owner found = {*symbol, profile_code_owner(profile, symbol)};
        known = g_memdup2(&found, sizeof found);
        g_hash_table_insert(owners, (void *)symbol->name, (void *)known);
    }
    return known->owner;
}

/* The shorter stacks are added beside the whole ones, which samples may share. */
struct profile *profile_see_through_libraries(struct profile *profile)
{
    const unsigned count = profile->frames->len;
    g_autofree struct shortened_stack *stacks = g_new0(struct shortened_stack, count + 1);
    g_autofree uint32_t *new_frames = g_new(uint32_t, count + 1);
    g_autoptr(GHashTable) owners = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    bool has_changed = false;

    for (unsigned i = 0; i < count; i++) {
        struct profile_frame frame = *PROFILE_ROW(profile->frames, frame, i);
        const enum code_owner owner = owner_of_frame(profile, owners, &frame.symbol);
        struct shortened_stack stack = {PROFILE_NONE};
        if (frame.caller != PROFILE_NONE)
            stack = stacks[frame.caller];
        stack.has_program |= owner == CODE_OF_PROGRAM;
        if (owner == CODE_OF_STANDARD_LIBRARY) {
            has_changed = true;
        } else if (stack.frame == frame.caller) {
            stack.frame = i;
        } else {
            frame.caller = stack.frame;
            stack.frame = profile->frames->len;
            g_array_append_val(profile->frames, frame);
        }
        stacks[i] = stack;
        new_frames[i] = stack.has_program ? stack.frame : i;
    }
    if (!has_changed)
        return profile;
    for (enum schema_table_id id = 0; id < SCHEMA_TABLES; id++)
        if (id != SCHEMA_FRAMES && id != SCHEMA_SAMPLES && id != SCHEMA_SAMPLE_POINTS)
            visit_stacks(profile, id, redirect, new_frames);
    return join_rows(profile);
}
