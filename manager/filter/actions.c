#include "manager/filter/actions.h"

#include "manager/modules/imports.h"
#include "manager/util/locked.h"
#include "protocol/shown_depth.h"

struct actions {
    GMutex lock;
    const struct filter_context *filters;
    struct arena *arena;
    struct action_table *table; /* NULL until the rules need one; then it stays */
    guint mutes_followed;
    bool may_be_patched, is_closed;
    GArray *loaded;        /* of struct mapping */
    GHashTable *published; /* a private copy of the table: from an address to its action */
};

/* The function's entry, or else the first free one that a search for it would reach. */
static _Atomic uint64_t *find_entry(struct action_table *table, uint64_t function)
{
    _Atomic uint64_t *next = &table->entries[action_home(function)], *vacant = NULL;

    for (const _Atomic uint64_t *end = next + ACTION_PROBES; next < end; next++) {
        const uint64_t entry = *next;
        if (entry >> ACTION_BITS == function)
            return next;
        if (!vacant && (uint16_t)entry == 0)
            vacant = next;
        if (entry == 0)
            break;
    }
    return vacant;
}

static bool write_entry(struct actions *actions, uint64_t function, unsigned action)
{
    _Atomic uint64_t *entry = find_entry(actions->table, function);

    if (entry)
        atomic_store_explicit(entry, function << ACTION_BITS | action, memory_order_relaxed);
    return entry;
}

static unsigned published(const struct actions *actions, uint64_t function)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(actions->published, GSIZE_TO_POINTER(function)));
}

static void publish(struct actions *actions, uint64_t function, unsigned action)
{
    if (actions->is_closed || published(actions, function) & ACTION_PERMANENT)
        return;
    if (write_entry(actions, function, action))
        g_hash_table_insert(actions->published, GSIZE_TO_POINTER(function),
                            GUINT_TO_POINTER(action));
    else
        diagnostics_add(actions->filters->diagnostics,
                        DIAGNOSTIC_WARNING "the filters choose too many functions, and miss some",
                        0);
}

/* Clears the actions of the functions in a range, except for those that have an action in
 * `spared`. */
static void withdraw(struct actions *actions, uint64_t start, uint64_t end, unsigned spared)
{
    GHashTableIter all;
    void *key, *action;

    for (g_hash_table_iter_init(&all, actions->published);
         g_hash_table_iter_next(&all, &key, &action);) {
        const uint64_t function = GPOINTER_TO_SIZE(key);
        if (function >= start && function < end && !(GPOINTER_TO_UINT(action) & spared)) {
            write_entry(actions, function, 0);
            g_hash_table_iter_remove(&all);
        }
    }
}

/* The release pairs with the acquire in action_is_known. */
static void mark_pages(struct actions *actions, uint64_t start, uint64_t end, bool are_known)
{
    if (!actions->table || actions->is_closed || end <= start)
        return;
    const uint64_t count = ((end - 1) >> ACTION_PAGE_BITS) - (start >> ACTION_PAGE_BITS) + 1;

    for (uint32_t i = 0; i < MIN(count, ACTION_PAGES); i++) {
        const uint32_t page = (action_page(start) + i) % ACTION_PAGES;
        _Atomic uint64_t *word = &actions->table->known_pages[page / 64];
        const uint64_t bit = UINT64_C(1) << page % 64;
        const uint64_t others = atomic_load_explicit(word, memory_order_relaxed) & ~bit;
        atomic_store_explicit(word, are_known ? others | bit : others, memory_order_release);
    }
}

/* Patched code needs the table for good, whatever the rules have become. */
static bool is_needed(const struct actions *actions)
{
    return rules_are_in_force(actions->filters->rules) || actions->may_be_patched;
}

static void publish_policy(struct actions *actions)
{
    if (!actions->table && is_needed(actions) &&
        !(actions->table = arena_allocate(actions->arena, ACTION_TABLE_BYTES)))
        diagnostics_add(
            actions->filters->diagnostics,
            DIAGNOSTIC_WARNING "filters were not applied: there was no room for their table", 0);
    if (actions->table) {
        actions->table->policy = rules_policy(actions->filters->rules);
        actions->table->policy.times_only &= !actions->may_be_patched;
    }
}

/* A function that ONLY, PATCH or ARGS names, or that is timed against a limit, is needed however
 * tiny it is. */
static void mute(struct actions *actions, const struct mapping *mapping,
                 const struct function *function)
{
    const uint64_t address = function->entry_address + mapping->bias;

    if (actions->is_closed || function->entry_module != mapping->module ||
        published(actions, address) & (ACTION_ONLY | ACTION_TIMED) ||
        patch_choice_names(actions->filters->patches, function))
        return;
    publish(actions, address, ACTION_MUTED | ACTION_PERMANENT);
    muting_confirm(actions->filters->muting, function);
}

/* A non-PIE program's PLT entries get the actions of the functions that they stand for. */
static void publish_imports(struct actions *actions, const struct mapping *mapping)
{
    const struct filter_context *filters = actions->filters;

    if (!rules_choose_functions(filters->rules))
        return;
    g_autoptr(GArray) imports = imports_involving(filters->symbols, actions->loaded, mapping);
    for (guint i = 0; i < imports->len; i++) {
        const struct import *import = &g_array_index(imports, struct import, i);
        const unsigned action =
            rules_action_at(filters->rules, filters->symbols, import->library, import->address);
        if (action)
            publish(actions, import->entry, action);
    }
}

static void publish_module(struct actions *actions, const struct mapping *mapping)
{
    const struct filter_context *filters = actions->filters;
    g_autoptr(GArray) chosen = rules_resolve(filters->rules, filters->symbols, mapping->module);

    for (guint i = 0; i < chosen->len; i++) {
        const struct function_action *next = &g_array_index(chosen, struct function_action, i);
        publish(actions, next->address + mapping->bias, next->action);
    }
    publish_imports(actions, mapping);
    for (guint i = 0; i < actions->mutes_followed; i++)
        mute(actions, mapping, muting_chosen(filters->muting, i));
    mark_pages(actions, mapping->start, mapping->end, true);
}

static void inherit(struct actions *actions, struct actions *parent)
{
    LOCKED(&parent->lock);
    GHashTableIter all;
    void *function, *action;

    for (g_hash_table_iter_init(&all, parent->published);
         g_hash_table_iter_next(&all, &function, &action);)
        publish(actions, GPOINTER_TO_SIZE(function), GPOINTER_TO_UINT(action));
    actions->mutes_followed = parent->mutes_followed;
    for (guint i = 0; i < actions->loaded->len; i++) {
        const struct mapping *mapping = &g_array_index(actions->loaded, struct mapping, i);
        mark_pages(actions, mapping->start, mapping->end, true);
    }
}

struct actions *actions_new(const struct filter_context *filters, struct arena *arena,
                            struct actions *parent)
{
    struct actions *actions = g_new0(struct actions, 1);

    actions->filters = filters;
    actions->arena = arena;
    actions->loaded =
        parent ? g_array_copy(parent->loaded) : g_array_new(false, false, sizeof(struct mapping));
    actions->published = g_hash_table_new(NULL, NULL);
    actions->may_be_patched = parent && parent->may_be_patched;
    publish_policy(actions);
    if (parent && actions->table)
        inherit(actions, parent);
    actions_follow_muting(actions);
    return actions;
}

void actions_free(struct actions *actions)
{
    if (actions->table)
        arena_release(actions->arena, actions->table, ACTION_TABLE_BYTES);
    g_hash_table_unref(actions->published);
    g_array_unref(actions->loaded);
    g_free(actions);
}

void actions_close(struct actions *actions)
{
    LOCKED(&actions->lock);
    actions->is_closed = true;
}

void actions_load(struct actions *actions, const struct mapping *mapping)
{
    LOCKED(&actions->lock);

    /* Choose now, so that a module whose plan nobody asks for is known. */
    patch_choice_of(actions->filters->patches, mapping->module);
    g_array_append_vals(actions->loaded, mapping, 1);
    if (actions->table)
        publish_module(actions, mapping);
}

void actions_unload(struct actions *actions, uint64_t start)
{
    LOCKED(&actions->lock);

    for (guint i = 0; i < actions->loaded->len; i++) {
        const struct mapping *mapping = &g_array_index(actions->loaded, struct mapping, i);
        if (mapping->start == start) {
            mark_pages(actions, start, mapping->end, false);
            withdraw(actions, start, mapping->end, 0);
            g_array_remove_index(actions->loaded, i);
            return;
        }
    }
}

void actions_mark_known(struct actions *actions, uint64_t address)
{
    LOCKED(&actions->lock);
    mark_pages(actions, address, address + 1, true);
}

void actions_follow_rules(struct actions *actions)
{
    LOCKED(&actions->lock);

    withdraw(actions, 0, UINT64_MAX, ACTION_PERMANENT);
    actions->may_be_patched = g_hash_table_size(actions->published) > 0;
    publish_policy(actions);
    for (guint i = 0; actions->table && i < actions->loaded->len; i++)
        publish_module(actions, &g_array_index(actions->loaded, struct mapping, i));
}

void actions_follow_muting(struct actions *actions)
{
    LOCKED(&actions->lock);
    struct muting *muting = actions->filters->muting;

    for (const struct function *next;
         actions->table && (next = muting_chosen(muting, actions->mutes_followed));
         actions->mutes_followed++)
        for (guint i = 0; i < actions->loaded->len; i++)
            mute(actions, &g_array_index(actions->loaded, struct mapping, i), next);
}

void actions_show(const struct actions *actions, struct thread_buffer *buffer)
{
    const bool is_in_force = actions->table && is_needed(actions);

    buffer->action_table = is_in_force ? arena_offset(actions->arena, actions->table) : 0;
}

uint32_t actions_idle_depth(const struct actions *actions, const struct thread_buffer *buffer)
{
    const uint32_t depth = buffer->depth;

    return actions->table && is_needed(actions) ? idle_shown_depth(actions->table, buffer, depth)
                                                : depth;
}
