/* The search covers one site at a time, with the cheapest window that works. It tries each by
 * changing the marks, and takes the changes back from a log. */
#include "planner/analysis/windows.h"

/* A hop reaches this far back from its end, and one byte less ahead. */
enum { HOP_REACH = 128 };

/* These bound the search, far above what compiled code needs. */
enum { MAX_DEPTH = 3, MAX_HOPS = 1024, TRIES_FOR_EACH_SITE = 400 };

struct change {
    uint32_t address;
    struct mark before;
};

struct search {
    struct windows *windows;
    struct code_map *map;
    const struct sites *sites;
    bool may_hop;
    unsigned tries_left;
};

/* What a window may resort to. */
struct means {
    bool moves_branches, hops;
};

struct checkpoint {
    guint changes, hops;
};

void windows_init(struct windows *windows)
{
    *windows = (struct windows){
        .moved = g_array_new(false, false, sizeof(uint32_t)),
        .hops = g_array_new(false, false, sizeof(struct hop)),
        .changes = g_array_new(false, false, sizeof(struct change)),
    };
}

void windows_clear(struct windows *windows)
{
    g_array_unref(windows->moved);
    g_array_unref(windows->hops);
    g_array_unref(windows->changes);
}

const struct hop *windows_hop_from(const struct windows *windows, uint32_t address)
{
    for (guint i = 0; i < windows->hops->len; i++)
        if (g_array_index(windows->hops, struct hop, i).from == address)
            return &g_array_index(windows->hops, struct hop, i);
    return NULL;
}

static struct mark *change_mark(const struct search *search, uint32_t address)
{
    struct mark *mark = mark_at(search->map, address);

    g_array_append_vals(search->windows->changes, &(struct change){address, *mark}, 1);
    return mark;
}

static struct checkpoint checkpoint_of(const struct search *search)
{
    return (struct checkpoint){search->windows->changes->len, search->windows->hops->len};
}

static void roll_back(const struct search *search, struct checkpoint checkpoint)
{
    GArray *changes = search->windows->changes;

    for (guint i = changes->len; i-- > checkpoint.changes;)
        *mark_at(search->map, g_array_index(changes, struct change, i).address) =
            g_array_index(changes, struct change, i).before;
    g_array_set_size(changes, checkpoint.changes);
    g_array_set_size(search->windows->hops, checkpoint.hops);
}

static bool is_free_padding(const struct code_map *map, uint32_t address)
{
    const struct mark mark = *mark_at(map, address);

    return mark.kind == CODE_PADDING && !mark.is_moved && !mark.is_entered;
}

/* Each of the next two takes the room for a jump, somewhere in `starts`. It returns where, or 0. */

static uint32_t take_padding(const struct search *search, struct code_range starts)
{
    const uint32_t size = search->map->architecture->jump_size;
    const uint32_t end = MIN(starts.end + size - 1, search->map->module->end);

    for (uint32_t address = starts.start, run = 0; address < end; address++) {
        run = is_free_padding(search->map, address) ? run + 1 : 0;
        if (run < size)
            continue;
        for (uint32_t i = 0; i < size; i++)
            change_mark(search, address - i)->is_moved = true;
        return address + 1 - size;
    }
    return 0;
}

/* Returns where the host that starts at `start` would end, or 0 if none can. */
static uint32_t end_of_host(const struct code_map *map, const struct part *part, uint32_t start)
{
    uint32_t end = start;

    for (; end < start + 2 * map->architecture->jump_size;
         end = instruction_after(map, part, end)) {
        const struct mark mark = *mark_at(map, end);
        if (!part_has(part, end) || (mark.kind != CODE_PLAIN && mark.kind != CODE_NO_OP) ||
            mark.is_moved || (end > start && mark.is_branched_to))
            return 0;
    }
    return is_entered_within(map, start, end) ? 0 : end;
}

/* A function that has the compiler's hooks is changed only for the sake of values. */
static bool may_host(const struct search *search, const struct part *part)
{
    return part && !part->problem && (!part->calls_hooks || search->sites->purpose.capture);
}

/* The start of a function is no host, since that function may need it for itself. */
static uint32_t take_host(const struct search *search, struct code_range starts)
{
    const struct code_map *map = search->map;
    const uint32_t size = map->architecture->jump_size;

    for (uint32_t start = MAX(starts.start, map->module->start + size) - size;
         start + size < starts.end; start++) {
        const struct part *part =
            kind_is_movable(mark_at(map, start)->kind) ? code_map_part_at(map, start) : NULL;
        const uint32_t end = may_host(search, part) && start >= part_start(part) + 2 * size
                                 ? end_of_host(map, part, start)
                                 : 0;
        if (!end)
            continue;
        for (uint32_t address = start; address < end;
             address = instruction_after(map, part, address)) {
            struct mark *mark = change_mark(search, address);
            mark->kind = CODE_HOST;
            mark->is_moved = true;
            mark->starts_window = address == start;
        }
        return start + size;
    }
    return 0;
}

static bool add_hop(const struct search *search, uint32_t from)
{
    const struct module_code *module = search->map->module;
    const uint32_t end = from + search->map->architecture->hop_size;
    const struct code_range starts = {MAX(end, module->start + HOP_REACH) - HOP_REACH,
                                      MIN(end + HOP_REACH, module->end)};

    if (search->windows->hops->len == MAX_HOPS)
        return false;
    struct hop hop = {from, take_padding(search, starts)};
    if (hop.to || (hop.to = take_host(search, starts)))
        g_array_append_val(search->windows->hops, hop);
    return hop.to;
}

static bool cover(struct search *search, uint32_t address, unsigned depth);

static bool cover_branches_to(struct search *search, uint32_t address, struct means means,
                              unsigned depth)
{
    unsigned count = 0;
    const struct reference *branches = mark_at(search->map, address)->is_branched_to
                                           ? sites_branches_to(search->sites, address, &count)
                                           : NULL;

    if (count > MAX_BRANCHES_TO_MOVE)
        return false;
    for (unsigned i = 0; i < count; i++)
        if (!mark_at(search->map, branches[i].from)->is_moved &&
            (!means.moves_branches || !cover(search, branches[i].from, depth + 1)))
            return false;
    return true;
}

/* Whether the instruction needs no jump of its own, provided that the branches to it move. Where a
 * jump fits anywhere, it always gets one, since the targets of jump tables are unknown there. */
static bool can_do_without_jump(const struct code_map *map, uint32_t address)
{
    if (mark_at(map, address)->is_entered || !map->architecture->hop_size)
        return false;
    const struct mark before = *mark_at(map, instruction_before(map, address));
    return !kind_falls_through(before.kind) || (before.is_moved && kind_is_movable(before.kind));
}

/* Moves all from `start` to at least `least_end`, and returns the end, or 0 if something there
 * cannot be inside a window. A window that starts there becomes a part of this one. */
static uint32_t move_run(const struct search *search, const struct part *part, uint32_t start,
                         uint32_t least_end)
{
    uint32_t end = start;

    for (; end < least_end; end = instruction_after(search->map, part, end)) {
        const struct mark mark = *mark_at(search->map, end);
        if (end >= part->padding_end ||
            !(kind_is_movable(mark.kind) || is_free_padding(search->map, end)) ||
            (mark.starts_window && windows_hop_from(search->windows, end)))
            return 0;
        struct mark *changed = change_mark(search, end);
        changed->is_moved = true;
        changed->starts_window = false;
    }
    return is_entered_within(search->map, start, end) ? 0 : end;
}

struct candidate {
    const struct part *part;
    uint32_t start, site;
    uint32_t jump_size; /* 0 if it is reached only from stubs */
};

static bool try_window(struct search *search, struct candidate window, struct means means,
                       unsigned depth)
{
    if (search->tries_left == 0)
        return false;
    const struct checkpoint checkpoint = checkpoint_of(search);
    const uint32_t end = move_run(search, window.part, window.start,
                                  MAX(window.site + 1, window.start + window.jump_size));
    bool works = end > 0;

    if (works) {
        search->tries_left--;
        mark_at(search->map, window.start)->starts_window = window.jump_size > 0;
        if (window.jump_size > 0 && window.jump_size < search->map->architecture->jump_size)
            works = add_hop(search, window.start);
    }
    for (uint32_t address = window.start + (window.jump_size > 0); works && address < end;
         address++)
        works = cover_branches_to(search, address, means, depth);
    if (!works)
        roll_back(search, checkpoint);
    return works;
}

static bool cover_by(struct search *search, const struct part *part, uint32_t site,
                     struct means means, unsigned depth)
{
    const struct code_map *map = search->map;
    const uint32_t size = means.hops ? map->architecture->hop_size : map->architecture->jump_size;

    for (uint32_t start = site;
         kind_is_movable(mark_at(map, start)->kind) && !mark_at(map, start)->is_moved;) {
        if ((can_do_without_jump(map, start) &&
             try_window(search, (struct candidate){part, start, site, 0}, means, depth)) ||
            try_window(search, (struct candidate){part, start, site, size}, means, depth))
            return true;
        if (mark_at(map, start)->is_entered || site - start >= size)
            break;
        start = instruction_before(map, start);
    }
    return false;
}

/* Gets the instruction moved. */
static bool cover(struct search *search, uint32_t address, unsigned depth)
{
    static const struct means CHEAPEST_FIRST[] = {
        {false, false}, {true, false}, {false, true}, {true, true}};
    const struct part *head = search->sites->head;
    const struct part *part =
        part_has(head, address) ? head : code_map_part_at(search->map, address);

    if (mark_at(search->map, address)->is_moved)
        return kind_is_movable(mark_at(search->map, address)->kind);
    for (size_t i = 0; i < G_N_ELEMENTS(CHEAPEST_FIRST); i++) {
        const struct means means = CHEAPEST_FIRST[i];
        if ((!means.hops || search->may_hop) && (!means.moves_branches || depth < MAX_DEPTH) &&
            cover_by(search, part, address, means, depth))
            return true;
    }
    return false;
}

/* A jump back to the entry is no call, so it moves too, and goes to just past the hook. */
static bool cover_entry(struct search *search)
{
    const uint32_t entry = search->sites->entry;

    search->windows->redirects_first_call = search->sites->first_call;
    return search->sites->first_call ||
           (cover(search, entry, 0) &&
            cover_branches_to(search, entry, (struct means){.moves_branches = true}, 0));
}

/* Sites that need no hop go first, so that a hop does not take what they need. */
static const char *cover_sites(struct search *search, bool may_hop)
{
    const GArray *exits = search->sites->exits;
    const char *problem = NULL;

    search->may_hop = may_hop;
    search->tries_left = TRIES_FOR_EACH_SITE;
    if (!cover_entry(search))
        problem = "there is no room for a jump at its entry";
    for (guint i = 0; i < exits->len && !(problem && may_hop); i++) {
        search->tries_left = TRIES_FOR_EACH_SITE;
        if (!cover(search, g_array_index(exits, struct exit_site, i).address, 0) && !problem)
            problem = "there is no room for a jump at one of its exits";
    }
    return problem;
}

static int compare_addresses(const void *left, const void *right)
{
    const uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;

    return (a > b) - (a < b);
}

static void list_moved(struct windows *windows)
{
    for (guint i = 0; i < windows->changes->len; i++) {
        const struct change *change = &g_array_index(windows->changes, struct change, i);
        if (!change->before.is_moved && change->before.kind != CODE_PADDING)
            g_array_append_val(windows->moved, change->address);
    }
    g_array_sort(windows->moved, compare_addresses);
}

const char *windows_choose(struct windows *windows, struct code_map *map, const struct sites *sites,
                           bool may_hop)
{
    struct search search = {windows, map, sites};

    g_array_set_size(windows->moved, 0);
    g_array_set_size(windows->hops, 0);
    g_array_set_size(windows->changes, 0);
    const char *problem = cover_sites(&search, false);
    if (problem && may_hop && map->architecture->hop_size)
        problem = cover_sites(&search, true);
    if (problem)
        roll_back(&search, (struct checkpoint){0});
    else
        list_moved(windows);
    return problem;
}
