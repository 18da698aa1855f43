#include "manager/modules/call_lines.h"

#include "analysis/profile/profile_builder.h"
#include "analysis/views/through.h"
#include "base/hash.h"
#include "manager/disasm/call_finder.h"
#include "manager/util/locked.h"

struct line_search {
    struct symbol_registry *symbols;
    struct profile *profile;
    struct recorded_functions recorded;
    GHashTable *finders; /* by module; NULL where there can be none */
    GHashTable *calls;   /* of struct found_call */
};

struct found_call {
    uint64_t module, caller;
    const char *callee; /* interned in the profile */
    uint64_t return_address;
};

static guint call_hash(const void *pointer)
{
    const struct found_call *call = pointer;

    return (guint)hash_combine(hash_combine(call->module, call->caller), (uintptr_t)call->callee);
}

static gboolean call_equal(const void *left, const void *right)
{
    return memcmp(left, right, offsetof(struct found_call, return_address)) == 0;
}

static void finder_free(void *finder)
{
    if (finder)
        call_finder_free(finder);
}

static struct symbol_file *file_of(const struct line_search *search, uint32_t module)
{
    return ((struct module *)search->symbols->modules->pdata[module])->file;
}

static struct call_finder *finder_for(struct line_search *search, uint32_t module)
{
    struct symbol_file *file = file_of(search, module);
    void *finder;

    if (!g_hash_table_lookup_extended(search->finders, file, NULL, &finder)) {
        finder = call_finder_new(file, &search->recorded);
        g_hash_table_insert(search->finders, file, finder);
    }
    return finder;
}

/* Code that a compiler has merged has line 0. In a module that was partly read, `symbolize` will
 * list the calls that are inlined at the address, though the stack may have them already. */
static bool is_usable(struct symbol_file *file, uint64_t return_address)
{
    unsigned depth;
    const struct symbol *calls = symbol_file_frames(file, return_address, &depth);

    return (calls[depth - 1].line > 0 || !calls[depth - 1].file) &&
           (depth == 1 || !symbol_file_unread_part(file));
}

/* Returns the address at which the frame returns to its caller, if that is an open call and the
 * address can be found. Otherwise returns 0. */
static uint64_t return_address_of(struct line_search *search, const struct profile_frame *frame)
{
    if (frame->caller == PROFILE_NONE || !frame->symbol.name)
        return 0;
    const struct profile_frame *caller = PROFILE_ROW(search->profile->frames, frame, frame->caller);
    if (caller->returns_here || caller->symbol.module == PROFILE_NONE)
        return 0;

    struct found_call call = {caller->symbol.module, caller->symbol.address, frame->symbol.name};
    const struct found_call *known = g_hash_table_lookup(search->calls, &call);
    if (known)
        return known->return_address;
    struct call_finder *finder = finder_for(search, caller->symbol.module);
    if (finder)
        call.return_address = call_finder_only_call(finder, call.caller, call.callee);
    if (call.return_address &&
        !is_usable(file_of(search, caller->symbol.module), call.return_address))
        call.return_address = 0;
    g_hash_table_add(search->calls, g_memdup2(&call, sizeof call));
    return call.return_address;
}

static struct profile_frame at_return_address(const struct line_search *search,
                                              struct profile_frame frame, uint64_t address)
{
    unsigned depth;
    const struct symbol *calls =
        symbol_file_frames(file_of(search, frame.symbol.module), address, &depth);

    frame.symbol.file = calls[depth - 1].file;
    frame.symbol.line = calls[depth - 1].line;
    frame.symbol.address = address;
    frame.returns_here = true;
    return frame;
}

/* One open call becomes a frame for each line that its callees return to. The frames that it had
 * are left for profile_drop_unused_frames. */
static void split_callers(struct line_search *search, const uint64_t *return_addresses)
{
    struct profile *profile = search->profile;
    const guint count = profile->frames->len;
    struct profile_builder *builder = profile_builder_new(profile);
    g_autofree uint32_t *new_frames = g_new0(uint32_t, count);

    for (guint i = 0; i < count; i++) {
        struct profile_frame frame = *PROFILE_ROW(profile->frames, frame, i);
        if (frame.caller != PROFILE_NONE)
            frame.caller = new_frames[frame.caller];
        if (return_addresses[i]) {
            const struct profile_frame caller = at_return_address(
                search, *PROFILE_ROW(profile->frames, frame, frame.caller), return_addresses[i]);
            frame.caller = profile_builder_frame(builder, &caller);
        }
        new_frames[i] = profile_builder_frame(builder, &frame);
    }
    profile_builder_free(builder);
    profile_redirect_stacks(profile, new_frames);
    profile_drop_unused_frames(profile);
}

void add_call_lines(struct symbol_registry *symbols, struct profile *profile, bool has_filters)
{
    LOCKED(&symbols->lock);
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) finders = g_hash_table_new_full(NULL, NULL, NULL, finder_free);
    g_autoptr(GHashTable) calls = g_hash_table_new_full(call_hash, call_equal, g_free, NULL);
    g_autofree uint64_t *return_addresses = g_new0(uint64_t, profile->frames->len + 1);
    struct line_search search = {symbols, profile, {names, has_filters}, finders, calls};
    bool has_found_any = false;

    for (guint i = 0; i < profile->functions->len; i++) {
        const struct profile_function *function = PROFILE_ROW(profile->functions, function, i);
        search.recorded.hides_others |= function->muted;
        if (!function->muted && function->symbol.name)
            g_hash_table_add(names, (void *)function->symbol.name);
    }
    for (guint i = 0; i < profile->frames->len; i++) {
        return_addresses[i] = return_address_of(&search, PROFILE_ROW(profile->frames, frame, i));
        has_found_any |= return_addresses[i] != 0;
    }
    if (has_found_any)
        split_callers(&search, return_addresses);
}
