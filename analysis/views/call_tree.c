#include "analysis/views/call_tree.h"

#include "analysis/views/corrected.h"
#include "analysis/views/cpu_usage.h"
#include "base/hash.h"

struct child_key {
    const void *identity; /* a function, or an interned label */
    uint32_t parent, index;
};

struct tree_builder {
    GArray *tree;
    GHashTable *children;
    struct function_names *names;
};

static guint child_hash(gconstpointer pointer)
{
    const struct child_key *key = pointer;
    return hash_32((uintptr_t)key->identity * 31 + key->parent);
}

static gboolean child_equal(gconstpointer left, gconstpointer right)
{
    const struct child_key *a = left, *b = right;
    return a->identity == b->identity && a->parent == b->parent;
}

/* `profile` may be NULL, if the names come from elsewhere. */
static struct tree_builder start_tree(const struct profile *profile)
{
    GArray *tree = g_array_new(FALSE, TRUE, sizeof(struct call_tree_node));
    g_array_set_size(tree, 1);
    call_tree_node(tree, 0)->name = call_tree_node(tree, 0)->label = "all";
    return (struct tree_builder){tree, g_hash_table_new_full(child_hash, child_equal, g_free, NULL),
                                 profile ? function_names_new(profile) : NULL};
}

static uint32_t child_of(struct tree_builder *builder, uint32_t parent, const char *name,
                         const char *label, const struct profile_function *function)
{
    struct child_key key = {function ? (const void *)function : label, parent, builder->tree->len};
    const struct child_key *known = g_hash_table_lookup(builder->children, &key);
    if (known)
        return known->index;
    g_hash_table_add(builder->children, g_memdup2(&key, sizeof key));
    struct call_tree_node node = {profile_name(name), profile_name(label), function, parent,
                                  .depth = call_tree_node(builder->tree, parent)->depth + 1};
    g_array_append_val(builder->tree, node);
    return key.index;
}

static uint32_t function_child(struct tree_builder *builder, uint32_t parent,
                               const struct profile *profile, uint32_t index)
{
    static const char folded[] = CALL_TREE_FOLDED_NAME;
    if (index == PROFILE_FOLDED)
        return child_of(builder, parent, folded, folded, NULL);
    const struct profile_function *function = PROFILE_ROW(profile->functions, function, index);
    return child_of(builder, parent, function->symbol.name,
                    builder->names->of_function[index]->label, function);
}

static int smallest_first(gconstpointer left, gconstpointer right, gpointer tree)
{
    const struct call_tree_node *a = call_tree_node(tree, *(const uint32_t *)left),
                                *b = call_tree_node(tree, *(const uint32_t *)right);
    if (a->total != b->total)
        return a->total < b->total ? -1 : 1;
    if (a->raw_total != b->raw_total)
        return a->raw_total < b->raw_total ? -1 : 1;
    return g_strcmp0(b->name, a->name);
}

static GArray *finish_tree(struct tree_builder *builder)
{
    GArray *tree = builder->tree;
    g_hash_table_unref(builder->children);
    g_clear_pointer(&builder->names, function_names_free);
    g_autoptr(GArray) order = g_array_sized_new(FALSE, FALSE, sizeof(uint32_t), tree->len);
    for (uint32_t i = 1; i < tree->len; i++)
        g_array_append_val(order, i);
    g_array_sort_with_data(order, smallest_first, tree);
    for (unsigned i = 0; i < order->len; i++) {
        uint32_t index = g_array_index(order, uint32_t, i);
        struct call_tree_node *node = call_tree_node(tree, index);
        node->next_sibling = call_tree_node(tree, node->parent)->first_child;
        call_tree_node(tree, node->parent)->first_child = index;
    }
    return tree;
}

static void add_calls(struct call_tree_node *into, const struct profile_node *node,
                      struct corrected time, bool with_total)
{
    into->count += node->calls;
    into->self_count += node->calls;
    into->self += time.self_ns;
    into->raw_self += node->self_ns;
    into->total += with_total ? time.total_ns : 0;
    into->raw_total += with_total ? node->total_ns : 0;
}

static bool is_chosen(const bool *chosen, const struct profile_node *node)
{
    return !chosen || (node->function != PROFILE_FOLDED && chosen[node->function]);
}

GArray *call_tree_of_calls(const struct profile *profile, const bool *chosen)
{
    struct tree_builder builder = start_tree(profile);
    g_autofree struct corrected *times = corrected_nodes(profile);
    uint32_t *tree_index_of = g_new0(uint32_t, profile->nodes->len);
    for (unsigned i = 0; i < profile->nodes->len; i++) {
        const struct profile_node *node = PROFILE_ROW(profile->nodes, node, i);
        uint32_t parent = node->parent == PROFILE_NONE ? 0 : tree_index_of[node->parent];
        if (parent == 0 && !is_chosen(chosen, node))
            continue;
        tree_index_of[i] = function_child(&builder, parent, profile, node->function);
        add_calls(call_tree_node(builder.tree, tree_index_of[i]), node, times[i], true);
        if (parent == 0) {
            call_tree_node(builder.tree, 0)->total += times[i].total_ns;
            call_tree_node(builder.tree, 0)->raw_total += node->total_ns;
        }
    }
    g_free(tree_index_of);
    return finish_tree(&builder);
}

/* `chosen_above` has each node's nearest chosen ancestor. */
static bool is_recursive(const struct profile *profile, const uint32_t *chosen_above,
                         uint32_t index)
{
    uint32_t function = PROFILE_ROW(profile->nodes, node, index)->function;
    while ((index = chosen_above[index]) != PROFILE_NONE)
        if (PROFILE_ROW(profile->nodes, node, index)->function == function)
            return true;
    return false;
}

/* Paths may have been folded away, but the statistics of each function and of each direct caller
 * are exact, so the top two levels are taken from those. */
static void restore_folded(struct tree_builder *builder, const struct profile *profile,
                           const bool *chosen, unsigned depth)
{
    g_autofree struct corrected *times = corrected_functions(profile);
    for (unsigned i = 0; i < profile->edges->len; i++) {
        const struct profile_edge *edge = PROFILE_ROW(profile->edges, edge, i);
        if (!chosen[edge->callee])
            continue;
        const struct profile_function *callee =
            PROFILE_ROW(profile->functions, function, edge->callee);
        uint32_t top = function_child(builder, 0, profile, edge->callee);
        struct call_tree_node *node = call_tree_node(builder->tree, top);
        node->count = callee->calls;
        node->total = times[edge->callee].total_ns;
        node->self = times[edge->callee].self_ns;
        node->raw_total = callee->total_ns;
        node->raw_self = callee->self_ns;
        if (edge->caller == PROFILE_NONE || depth < 2)
            continue;

        uint32_t caller = function_child(builder, top, profile, edge->caller);
        uint64_t placed = call_tree_node(builder->tree, caller)->count;
        call_tree_node(builder->tree, caller)->count = MAX(placed, edge->calls);
        if (placed < edge->calls && depth > 2) {
            uint32_t rest = function_child(builder, caller, profile, PROFILE_FOLDED);
            call_tree_node(builder->tree, rest)->count = edge->calls - placed;
        }
    }
}

GArray *call_tree_of_callers(const struct profile *profile, const bool *chosen, unsigned depth)
{
    struct tree_builder builder = start_tree(profile);
    g_autofree struct corrected *times = corrected_nodes(profile);
    uint32_t *chosen_above = g_new(uint32_t, profile->nodes->len);
    for (unsigned i = 0; i < profile->nodes->len; i++) {
        const struct profile_node *node = PROFILE_ROW(profile->nodes, node, i);
        uint32_t parent = node->parent;
        bool stops =
            parent == PROFILE_NONE || is_chosen(chosen, PROFILE_ROW(profile->nodes, node, parent));
        chosen_above[i] = stops ? parent : chosen_above[parent];
        if (!is_chosen(chosen, node))
            continue;
        bool outermost = !is_recursive(profile, chosen_above, i);
        uint32_t at = 0;
        add_calls(call_tree_node(builder.tree, 0), node, times[i], outermost);
        for (uint32_t index = i, level = 0; index != PROFILE_NONE && level < depth; level++) {
            const struct profile_node *above = PROFILE_ROW(profile->nodes, node, index);
            at = function_child(&builder, at, profile, above->function);
            add_calls(call_tree_node(builder.tree, at), node, times[i], outermost);
            index = above->parent;
        }
    }
    restore_folded(&builder, profile, chosen, depth);
    g_free(chosen_above);
    return finish_tree(&builder);
}

static void add_weight(struct tree_builder *builder, uint32_t at, uint64_t count, uint64_t weight)
{
    call_tree_node(builder->tree, at)->count += count;
    call_tree_node(builder->tree, at)->self_count += count;
    call_tree_node(builder->tree, at)->self += weight;
}

/* Finishes a tree whose nodes have only their own weights and counts. */
static GArray *add_up_and_finish(struct tree_builder *builder)
{
    for (uint32_t i = builder->tree->len; --i > 0;) {
        const struct call_tree_node *node = call_tree_node(builder->tree, i);
        call_tree_node(builder->tree, node->parent)->count += node->count;
    }
    call_tree_add_up(builder->tree);
    return finish_tree(builder);
}

static void weigh_allocation(struct tree_builder *builder, uint32_t at,
                             const struct profile_allocation *site, enum call_tree_weight weight)
{
    if (weight == WEIGHT_BYTES_ALLOCATED)
        add_weight(builder, at, site->allocations, site->bytes);
    else if (weight == WEIGHT_ALLOCATIONS)
        add_weight(builder, at, site->allocations, site->allocations);
    else if (weight == WEIGHT_BYTES_AT_PEAK)
        add_weight(builder, at, site->peak_blocks, site->peak_bytes);
    else if (weight == WEIGHT_BYTES_LEAKED)
        add_weight(builder, at, site->leaked_blocks, site->leaked_bytes);
}

static void weigh_wait(struct tree_builder *builder, const struct profile_wait *wait,
                       const uint32_t *tree_index_of, uint32_t unknown)
{
    uint32_t at = wait->waiter == PROFILE_NONE ? unknown : tree_index_of[wait->waiter];
    at = child_of(builder, at, wait->function, profile_name(wait->function), NULL);
    if (wait->object)
        at = child_of(builder, at, wait->object, wait->object, NULL);
    add_weight(builder, at, wait->waits, wait->wait_ns);
}

static void weigh_waits(struct tree_builder *builder, const struct profile *profile,
                        enum call_tree_weight weight, const uint32_t *tree_index_of,
                        uint32_t unknown)
{
    for (unsigned i = 0; i < profile->waits->len; i++) {
        const struct profile_wait *wait = PROFILE_ROW(profile->waits, wait, i);
        if (weight == (wait->contention ? WEIGHT_CONTENTION : WEIGHT_OTHER_WAITS))
            weigh_wait(builder, wait, tree_index_of, unknown);
    }
    for (unsigned i = 0; weight == WEIGHT_CONTENTION && i < profile->stuck->len; i++) {
        const struct profile_stuck *stuck = PROFILE_ROW(profile->stuck, stuck, i);
        const struct profile_wait wait = profile_wait_of_stuck(stuck);
        if (wait.contention)
            weigh_wait(builder, &wait, tree_index_of, unknown);
    }
    for (unsigned i = 0; weight == WEIGHT_IO && i < profile->io->len; i++) {
        const struct profile_io *io = PROFILE_ROW(profile->io, io, i);
        weigh_wait(builder,
                   &(struct profile_wait){io->target, io->call, .waiter = io->stack,
                                          .waits = io->calls, .wait_ns = io->wait_ns},
                   tree_index_of, unknown);
    }
}

GArray *call_tree_of_stacks(const struct profile *profile, enum call_tree_weight weight)
{
    struct tree_builder builder = start_tree(profile);
    uint32_t *tree_index_of = g_new(uint32_t, profile->frames->len);
    for (unsigned i = 0; i < profile->frames->len; i++) {
        const struct profile_frame *frame = PROFILE_ROW(profile->frames, frame, i);
        tree_index_of[i] =
            child_of(&builder, frame->caller == PROFILE_NONE ? 0 : tree_index_of[frame->caller],
                     frame->symbol.name, builder.names->of_frame[i]->label, NULL);
    }

    uint32_t unknown = child_of(&builder, 0, NULL, profile_name(NULL), NULL);
    for (unsigned i = 0; i < profile->allocations->len; i++) {
        const struct profile_allocation *site = PROFILE_ROW(profile->allocations, allocation, i);
        weigh_allocation(&builder,
                         site->stack == PROFILE_NONE ? unknown : tree_index_of[site->stack], site,
                         weight);
    }
    for (unsigned i = 0; weight == WEIGHT_BYTES_MAPPED && i < profile->mappings->len; i++) {
        const struct profile_mapping *site = PROFILE_ROW(profile->mappings, mapping, i);
        if (site->kind == MMAP_ANONYMOUS)
            add_weight(&builder, site->stack == PROFILE_NONE ? unknown : tree_index_of[site->stack],
                       site->mappings, site->bytes);
    }
    weigh_waits(&builder, profile, weight, tree_index_of, unknown);

    g_free(tree_index_of);
    return add_up_and_finish(&builder);
}

static uint32_t sampled_child(struct tree_builder *builder, uint32_t parent,
                              const struct cpu_row *frame)
{
    return child_of(builder, parent, frame->function->name, frame->function->label, NULL);
}

static uint32_t caller_of(const struct profile *profile, uint32_t frame)
{
    return frame < profile->frames->len ? PROFILE_ROW(profile->frames, frame, frame)->caller
                                        : PROFILE_NONE;
}

GArray *call_tree_of_samples(const struct profile *profile, const bool *chosen)
{
    struct tree_builder builder = start_tree(NULL);
    struct cpu_usage *usage = cpu_usage_new(profile);
    const uint32_t count = profile->frames->len + !chosen;
    g_autofree uint32_t *tree_index_of = g_new0(uint32_t, count + 1);
    for (uint32_t i = 0; i < count; i++) {
        const struct cpu_row *frame = &usage->frames[i];
        const uint32_t caller = caller_of(profile, i);
        const uint32_t parent = caller == PROFILE_NONE ? 0 : tree_index_of[caller];
        if (frame->total.samples == 0 || (parent == 0 && chosen && !chosen[i]))
            continue;
        tree_index_of[i] = sampled_child(&builder, parent, frame);
        add_weight(&builder, tree_index_of[i], frame->self.samples, frame->self.ns);
    }
    cpu_usage_free(usage);
    return add_up_and_finish(&builder);
}

static void add_samples(struct call_tree_node *into, const struct cpu_row *frame, bool with_total)
{
    into->self += frame->self.ns;
    into->self_count += frame->self.samples;
    into->total += with_total ? frame->total.ns : 0;
    into->count += with_total ? frame->total.samples : 0;
}

GArray *call_tree_of_sampled_callers(const struct profile *profile, const bool *chosen,
                                     unsigned depth)
{
    struct tree_builder builder = start_tree(NULL);
    struct cpu_usage *usage = cpu_usage_new(profile);
    g_autofree bool *outermost =
        outermost_frames(profile, (const void *const *)usage->names->of_frame);
    for (uint32_t i = 0; i < profile->frames->len; i++) {
        const struct cpu_row *frame = &usage->frames[i];
        if (!chosen[i] || (outermost[i] ? frame->total : frame->self).samples == 0)
            continue;
        add_samples(call_tree_node(builder.tree, 0), frame, outermost[i]);
        for (uint32_t above = i, at = 0, level = 0; above != PROFILE_NONE && level < depth;
             above = caller_of(profile, above), level++) {
            at = sampled_child(&builder, at, &usage->frames[above]);
            add_samples(call_tree_node(builder.tree, at), frame, outermost[i]);
        }
    }
    cpu_usage_free(usage);
    return finish_tree(&builder);
}

GArray *call_tree_bottom_up(const GArray *tree, unsigned depth)
{
    struct tree_builder builder = start_tree(NULL);
    for (uint32_t i = 1; i < tree->len; i++) {
        const struct call_tree_node *innermost = call_tree_node(tree, i), *node = innermost;
        uint32_t at = 0;
        if (innermost->self == 0)
            continue;
        for (unsigned level = 0; node->depth > 0 && level < depth; level++) {
            at = child_of(&builder, at, node->name, node->label, node->function);
            node = call_tree_node(tree, node->parent);
        }
        add_weight(&builder, at, innermost->self_count, innermost->self);
    }
    return add_up_and_finish(&builder);
}

uint32_t call_tree_next(const GArray *tree, uint32_t index, bool skip_children)
{
    const struct call_tree_node *node = call_tree_node(tree, index);
    if (node->first_child && !skip_children)
        return node->first_child;
    while (node->depth > 0 && !node->next_sibling)
        node = call_tree_node(tree, node->parent);
    return node->next_sibling;
}

void call_tree_add_up(GArray *tree)
{
    for (uint32_t i = 0; i < tree->len; i++)
        call_tree_node(tree, i)->total = call_tree_node(tree, i)->self;
    for (uint32_t i = tree->len; --i > 0;)
        call_tree_node(tree, call_tree_node(tree, i)->parent)->total +=
            call_tree_node(tree, i)->total;
}
