#include "manager/disasm/call_finder.h"

#include <string.h>

#include "manager/disasm/code_reader.h"
#include "support/library_code.h"
#include "support/patterns.h"
#include "symbolizer/names.h"

#define ENTRY_HOOK "__cyg_profile_func_enter"

/* How many functions without hooks one search follows. */
enum { MAX_FOLLOWED = 256 };

/* The standard library's other indirect calls lead to its own code, or to destructors. */
static const char *const CALLERS_OF_POINTERS[] = {"*function*", "*invoke*", NULL};

struct call_finder {
    struct symbol_file *file;
    const struct recorded_functions *recorded;
    struct machine_code *code;
    GHashTable *slots;     /* from an address to the symbol whose address the loader puts there */
    GHashTable *targets;   /* from the address of a slot or of code to a struct call_target */
    GHashTable *functions; /* from an address to a struct scanned_function */
    uint64_t round;        /* of following functions; see struct scanned_function */
};

/* Searches pass over the same code many times. So what does not depend on the callee is worked out
 * once, and the names that they compare are interned. */

struct call_target {
    const char *name;
    uint64_t address;                  /* 0 if it is in another module */
    struct scanned_function *function; /* NULL until it is followed */
};

/* An instruction that calls, or that takes the address of a function. */
struct code_reference {
    uint64_t end;
    struct call_target *target; /* NULL for an indirect call */
    enum flow flow;             /* FLOW_ON if it takes an address */

    /* The rest is set by examine_call. */
    bool is_examined;
    bool is_in_recorded_call; /* in an inlined call that would have been in the stack */
    bool may_call_program;
    GSList *hooked_around; /* the names of the inlined calls around it, as far in as that one */
};

struct scanned_function {
    const char *name;
    GArray *references;  /* NULL if its code is not known */
    GHashTable *hooked;  /* the names of it and of its inlined calls, if they have hooks here */
    bool has_debug_info; /* without it, its lines, inlined calls and cold parts are unknown */
    bool is_recorded;
    uint64_t followed_in; /* the round in which it has nothing new to show */
};

enum reach { REACH_NEVER, REACH_MAYBE, REACH_SURELY };

struct callee_search {
    struct call_finder *finder;
    const char *callee;
    unsigned followed; /* functions, in this round */
};

static void reference_clear(void *reference)
{
    g_slist_free(((struct code_reference *)reference)->hooked_around);
}

static void function_free(void *pointer)
{
    struct scanned_function *function = pointer;

    g_clear_pointer(&function->references, g_array_unref);
    g_hash_table_unref(function->hooked);
    g_free(function);
}

struct call_finder *call_finder_new(struct symbol_file *file,
                                    const struct recorded_functions *recorded)
{
    struct machine_code *code = machine_code_open(file);

    if (!code)
        return NULL;
    struct call_finder *finder = g_new(struct call_finder, 1);
    *finder = (struct call_finder){
        .file = file,
        .recorded = recorded,
        .code = code,
        .slots = machine_code_slots(code),
        .targets = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .functions = g_hash_table_new_full(NULL, NULL, NULL, function_free),
    };
    return finder;
}

void call_finder_free(struct call_finder *finder)
{
    g_hash_table_unref(finder->functions);
    g_hash_table_unref(finder->targets);
    g_hash_table_unref(finder->slots);
    machine_code_free(finder->code);
    g_free(finder);
}

static const char *symbol_in_slot(const struct call_finder *finder, struct operand operand)
{
    return operand.kind == OPERAND_SLOT
               ? g_hash_table_lookup(finder->slots, GSIZE_TO_POINTER(operand.address))
               : NULL;
}

/* Returns NULL if the operand does not say which function it is. */
static struct call_target *target_of(struct call_finder *finder, struct operand operand)
{
    const char *symbol = symbol_in_slot(finder, operand);

    if (!symbol && operand.kind != OPERAND_CONSTANT)
        return NULL;
    struct call_target *target =
        g_hash_table_lookup(finder->targets, GSIZE_TO_POINTER(operand.address));
    if (target)
        return target;
    if (!symbol)
        symbol = symbol_in_slot(finder, code_slot_of_stub(finder->code, operand.address));
    target = g_new0(struct call_target, 1);
    target->address = symbol ? symbol_file_export(finder->file, symbol) : operand.address;
    g_autofree char *name =
        target->address ? g_strdup(symbol_file_function(finder->file, target->address)->name)
                        : readable_name(symbol ? symbol : "");
    target->name = g_intern_string(name);
    g_hash_table_insert(finder->targets, GSIZE_TO_POINTER(operand.address), target);
    return target;
}

static bool is_function_address(const struct call_finder *finder, struct operand operand)
{
    const struct range *part = operand.kind == OPERAND_CONSTANT
                                   ? ranges_find(machine_code_parts(finder->code), operand.address)
                                   : NULL;

    return part ? part->start == operand.address : symbol_in_slot(finder, operand) != NULL;
}

/* `ranges` is the function's code. A jump out of it is a tail call. One through a register may be
 * a switch too, and in a function with hooks it can be nothing else. */
static bool is_call(const struct instruction *instruction, GArray *ranges, bool has_hooks)
{
    if (instruction->flow != FLOW_JUMP && instruction->flow != FLOW_BRANCH)
        return instruction->flow == FLOW_CALL;
    if (instruction->source.kind == OPERAND_CONSTANT)
        return !ranges_find(ranges, instruction->source.address);
    return !has_hooks && instruction->source.kind != OPERAND_TABLE;
}

static void find_references(struct call_finder *finder, struct scanned_function *function,
                            GArray *ranges, const GArray *instructions)
{
    function->references = g_array_new(false, false, sizeof(struct code_reference));
    g_array_set_clear_func(function->references, reference_clear);
    for (guint i = 0; i < instructions->len; i++) {
        const struct instruction *instruction = nth_instruction(instructions, i);
        const bool calls =
            instruction->flow != FLOW_ON &&
            is_call(instruction, ranges, g_hash_table_contains(function->hooked, function->name));
        if (!calls &&
            (instruction->flow != FLOW_ON || !is_function_address(finder, instruction->source)))
            continue;
        const struct code_reference reference = {instruction->address + instruction->size,
                                                 target_of(finder, instruction->source),
                                                 instruction->flow};
        unsigned depth;
        g_array_append_val(function->references, reference);
        if (calls && reference.target && strcmp(reference.target->name, ENTRY_HOOK) == 0)
            g_hash_table_add(function->hooked,
                             (void *)symbol_file_frames(finder->file, reference.end, &depth)->name);
    }
}

/* Whether that call, in the code of `function`, would have been in the stack. */
static bool is_recorded(const struct call_finder *finder, const struct scanned_function *function,
                        const char *name)
{
    return g_hash_table_contains(function->hooked, name) &&
           (!finder->recorded->hides_others ||
            g_hash_table_contains(finder->recorded->names, name));
}

static struct scanned_function *scan(struct call_finder *finder, uint64_t address)
{
    /* A jump may lead into the middle of a part. */
    const struct range *part = ranges_find(machine_code_parts(finder->code), address);
    address = part ? part->start : address;
    struct scanned_function *function =
        g_hash_table_lookup(finder->functions, GSIZE_TO_POINTER(address));

    if (function)
        return function;
    function = g_new(struct scanned_function, 1);
    *function = (struct scanned_function){symbol_file_function(finder->file, address)->name, NULL,
                                          g_hash_table_new(g_str_hash, g_str_equal)};
    g_hash_table_insert(finder->functions, GSIZE_TO_POINTER(address), function);

    g_autoptr(GArray) ranges = symbol_file_function_code(finder->file, address);
    g_autoptr(GArray) instructions = new_instructions();
    function->has_debug_info = ranges->len > 0;
    if (!function->has_debug_info && part)
        g_array_append_vals(ranges, part, 1);
    bool is_decoded = ranges->len > 0;
    for (guint i = 0; is_decoded && i < ranges->len; i++)
        is_decoded =
            code_decode(finder->code, g_array_index(ranges, struct range, i), instructions);
    if (is_decoded)
        find_references(finder, function, ranges, instructions);
    function->is_recorded = is_recorded(finder, function, function->name);
    return function;
}

static enum reach reach_of_reference(struct callee_search *search,
                                     const struct scanned_function *function,
                                     struct code_reference *reference);

/* Follows a call of a function that is not the callee. */
static enum reach reach_of_target(struct callee_search *search, struct call_target *target)
{
    if (!target->function)
        target->function = scan(search->finder, target->address);
    struct scanned_function *function = target->function;
    enum reach reach = REACH_NEVER;

    if (function->is_recorded)
        return REACH_NEVER;
    if (!function->references)
        return code_owner_of(function->name, NULL, NULL) == CODE_OF_PROGRAM ? REACH_MAYBE
                                                                            : REACH_NEVER;
    if (function->followed_in == search->finder->round)
        return REACH_NEVER;
    if (search->followed == MAX_FOLLOWED)
        return REACH_MAYBE;

    function->followed_in = search->finder->round;
    search->followed++;
    for (guint i = 0; i < function->references->len && reach != REACH_SURELY; i++) {
        const enum reach more = reach_of_reference(
            search, function, &g_array_index(function->references, struct code_reference, i));
        reach = MAX(reach, more);
    }
    return reach;
}

static void examine_call(const struct call_finder *finder, const struct scanned_function *function,
                         struct code_reference *reference)
{
    unsigned depth;
    const struct symbol *calls = symbol_file_frames(finder->file, reference->end, &depth);

    reference->is_examined = true;
    for (unsigned i = depth - 1; i-- > 0 && !reference->is_in_recorded_call;) {
        if (g_hash_table_contains(function->hooked, calls[i].name))
            reference->hooked_around =
                g_slist_prepend(reference->hooked_around, (void *)g_intern_string(calls[i].name));
        reference->is_in_recorded_call = is_recorded(finder, function, calls[i].name);
    }
    reference->may_call_program =
        !reference->target && (code_owner_of(calls->name, calls->file, NULL) == CODE_OF_PROGRAM ||
                               text_matches_any(CALLERS_OF_POINTERS, calls->name));
}

static enum reach reach_of_reference(struct callee_search *search,
                                     const struct scanned_function *function,
                                     struct code_reference *reference)
{
    struct call_target *target = reference->target;
    const bool is_callee = target && target->name == search->callee;

    /* Its hooks take a function's address too. Any other use may end in a call from anywhere. */
    if (reference->flow == FLOW_ON)
        return is_callee && !g_hash_table_contains(function->hooked, search->callee) ? REACH_MAYBE
                                                                                     : REACH_NEVER;
    if (!reference->is_examined)
        examine_call(search->finder, function, reference);
    if (reference->hooked_around && g_slist_find(reference->hooked_around, search->callee))
        return REACH_SURELY;
    if (reference->is_in_recorded_call)
        return REACH_NEVER;
    if (!target)
        return reference->may_call_program || strchr(search->callee, '~') ? REACH_MAYBE
                                                                          : REACH_NEVER;
    if (is_callee)
        return REACH_SURELY;
    return target->address ? reach_of_target(search, target) : REACH_NEVER;
}

static void begin_round(struct callee_search *search)
{
    search->finder->round++;
    search->followed = 0;
}

static const struct symbol *line_at(const struct call_finder *finder, uint64_t return_address)
{
    unsigned depth;
    const struct symbol *calls = symbol_file_frames(finder->file, return_address, &depth);

    return &calls[depth - 1];
}

static bool share_line(const struct call_finder *finder, uint64_t first, uint64_t second)
{
    const struct symbol *a = line_at(finder, first), *b = line_at(finder, second);

    return a->line > 0 && a->line == b->line && g_strcmp0(a->file, b->file) == 0;
}

uint64_t call_finder_only_call(struct call_finder *finder, uint64_t caller, const char *callee)
{
    const struct scanned_function *function = scan(finder, caller);
    struct callee_search search = {finder, g_intern_string(callee)};
    uint64_t found = 0, previous = 0;

    begin_round(&search);
    for (guint i = 0; function->references && i < function->references->len; i++) {
        struct code_reference *reference =
            &g_array_index(function->references, struct code_reference, i);
        const enum reach reach = reach_of_reference(&search, function, reference);
        if (reach == REACH_NEVER)
            continue;
        /* Another line may reach the callee through the same functions. */
        begin_round(&search);
        if (previous && !(function->has_debug_info && share_line(finder, previous, reference->end)))
            return 0;
        previous = reference->end;
        /* A jump may lead to a cold part, which has the call's own line. */
        if (reach == REACH_SURELY && reference->flow == FLOW_CALL && !found)
            found = reference->end;
    }
    return found;
}
