#include "analysis/views/through.h"

#include "analysis/profile/profile_builder.h"

static void redirect_references(struct profile *profile, const uint32_t *new_frames)
{
    for (enum schema_table_id id = 0; id < SCHEMA_TABLES; id++) {
        const struct schema_table *table = &schema_tables[id];
        for (const struct schema_field *field = table->fields;
             field < table->fields + table->field_count; field++) {
            if (field->type != SCHEMA_REFERENCE || field->target != SCHEMA_FRAMES)
                continue;
            for (unsigned i = 0; i < schema_row_count(profile, id); i++) {
                void *row = schema_row(profile, id, i);
                if (schema_get(field, row) != PROFILE_NONE)
                    schema_set(field, row, new_frames[schema_get(field, row)]);
            }
        }
    }
}

static void remove_frames(struct profile *profile, const bool *chosen)
{
    g_autofree uint32_t *new_frames = g_new(uint32_t, profile->frames->len + 1);
    uint32_t kept = 0;

    for (unsigned i = 0; i < profile->frames->len; i++) {
        const struct profile_frame frame = *PROFILE_ROW(profile->frames, frame, i);
        if (chosen[i] && frame.caller != PROFILE_NONE) {
            new_frames[i] = new_frames[frame.caller];
        } else {
            *PROFILE_ROW(profile->frames, frame, kept) = frame;
            new_frames[i] = kept++;
        }
    }
    g_array_set_size(profile->frames, kept);
    redirect_references(profile, new_frames);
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
    struct profile *joined = profile_new();

    remove_frames(profile, frames);
    if (functions)
        remove_nodes(profile, functions);
    profile_add(joined, profile);
    profile_free(profile);
    return joined;
}
