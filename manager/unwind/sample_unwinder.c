#include "manager/unwind/sample_unwinder.h"

#include "manager/unwind/stand_ins.h"
#include "protocol/events.h"
#include "protocol/unwind/stub_rows.h"

/* Far more frames than a copy of the stack can hold. */
enum { MAX_FRAMES = 2048 };

/* Either a function that stands in for code without a file, such as [kernel], or a return address
 * in a module's file. */
struct found_frame {
    const struct function *function;
    const struct module *module;
    uint64_t address;
};

struct sample_unwinder {
    struct symbol_registry *symbols;
    struct stub_map *stubs;
    struct stack_table *stacks;
    struct code_files *files;
    struct code_maps *maps;
    GHashTable *jit_functions; /* from a name to its struct function */
    struct found_frame frames[MAX_FRAMES];
};

struct walk {
    struct sample_unwinder *unwinder;
    pid_t pid;
    struct sampled_thread state;
    bool is_interrupted; /* the address is of an instruction that has yet to run */
    bool has_read_jit_names;
    struct found_frame frame; /* that of the latest step */
};

struct sample_unwinder *sample_unwinder_new(struct symbol_registry *symbols, struct stub_map *stubs,
                                            struct diagnostics *diagnostics)
{
    struct sample_unwinder *unwinder = g_new(struct sample_unwinder, 1);

    unwinder->symbols = symbols;
    unwinder->stubs = stubs;
    unwinder->stacks =
        stack_table_new(symbols->unknown, MAX_SAMPLED_FRAMES, "samples", diagnostics);
    unwinder->files = code_files_new(symbols);
    unwinder->maps = code_maps_new(unwinder->files);
    unwinder->jit_functions = jit_functions_new();
    return unwinder;
}

void sample_unwinder_free(struct sample_unwinder *unwinder)
{
    g_hash_table_unref(unwinder->jit_functions);
    code_maps_free(unwinder->maps);
    code_files_free(unwinder->files);
    stack_table_free(unwinder->stacks);
    g_free(unwinder);
}

struct code_maps *sample_unwinder_maps(struct sample_unwinder *unwinder)
{
    return unwinder->maps;
}

struct code_files *sample_unwinder_files(struct sample_unwinder *unwinder)
{
    return unwinder->files;
}

static const struct function *jit_function(struct walk *walk, uint64_t address)
{
    struct jit_names *names = code_maps_jit_names(walk->unwinder->maps, walk->pid);

    if (!walk->has_read_jit_names)
        jit_names_update(names);
    walk->has_read_jit_names = true;
    return jit_function_named(walk->unwinder->jit_functions, jit_names_find(names, address));
}

/* For code without unwind tables. Most compilers of such code keep a frame pointer. */
static enum unwind_step step_by_frame_pointer(struct sampled_thread *state)
{
    uint64_t *registers = state->registers, caller, return_address;
    const uint64_t frame = registers[FRAME_REGISTER];

    if (frame < registers[STACK_REGISTER] || !sampled_thread_read(state, frame, &caller) ||
        !sampled_thread_read(state, frame + sizeof frame, &return_address))
        return STEP_FAILED;
    registers[FRAME_REGISTER] = caller;
    registers[STACK_REGISTER] = frame + 2 * sizeof frame;
    registers[ADDRESS_REGISTER] = return_address;
    return STEP_TO_CALLER;
}

/* `offset` counts from the start of the plan. */
static enum unwind_step step_out_of_stub(struct walk *walk, const struct patched_place *place,
                                         uint32_t index, uint64_t offset)
{
    const char *plan = (const char *)place->plan;
    const struct stub_row row = stub_row_at((const void *)(plan + index), (uint64_t)plan + offset);
    uint64_t *registers = walk->state.registers;
    const uint64_t top = registers[STACK_REGISTER] + (uint64_t)(int64_t)row.stack_bytes;

    walk->frame = (struct found_frame){&OWN_CODE};
    if (!row.address || (row.has_saved_link && !sampled_thread_read(&walk->state, top - sizeof top,
                                                                    &registers[RETURN_REGISTER])))
        return STEP_FAILED;
    registers[STACK_REGISTER] = top;
    registers[ADDRESS_REGISTER] = place->module.bias + row.address - !HAS_LINK_REGISTER;
    return STEP_TO_INTERRUPTED;
}

static enum unwind_step step_in_file(struct walk *walk, const struct code_file *file,
                                     uint64_t address)
{
    const enum unwind_step step =
        file->rules ? frame_rules_step(file->rules, address, &walk->state) : STEP_NO_RULE;

    walk->frame = (struct found_frame){file->is_ours   ? &OWN_CODE
                                       : file->is_vdso ? &VDSO_CODE
                                                       : NULL,
                                       file->module, address + 1};
    return step == STEP_NO_RULE ? step_by_frame_pointer(&walk->state) : step;
}

static bool is_hop_target(const struct patched_place *place, uint64_t address)
{
    const char *plan = (const char *)place->plan;

    return is_start_of_entry((const void *)(plan + place->plan->hop_index),
                             (uint64_t)plan + address - place->module.bias);
}

/* The changed pages of a patched module may have no file. */
static enum unwind_step step_in_patched(struct walk *walk, const struct patched_place *place,
                                        uint64_t address)
{
    const struct plan_header *plan = place->plan;

    if (address - place->stubs < plan->frame_index)
        return step_out_of_stub(walk, place, plan->frame_index, address - place->stubs);
    if (walk->is_interrupted && is_hop_target(place, address))
        return step_out_of_stub(walk, place, plan->hop_index, address - place->module.bias);
    return step_in_file(walk, code_files_of_module(walk->unwinder->files, place->module.module),
                        address - place->module.bias);
}

/* Names the walk's frame, and moves to its caller. */
static enum unwind_step step(struct walk *walk)
{
    struct sample_unwinder *unwinder = walk->unwinder;
    const uint64_t address = walk->state.registers[ADDRESS_REGISTER] - !walk->is_interrupted;
    const struct code_region *region = code_maps_find(unwinder->maps, walk->pid, address);
    struct code_file *file = region ? region->file : NULL;
    struct patched_place place;
    uint64_t in_file = 0;

    walk->frame = (struct found_frame){unwinder->symbols->unknown};
    if (!region ||
        (file && !code_files_locate(unwinder->files, file, walk->pid,
                                    address - region->range.start + region->offset, &in_file)))
        return region ? step_by_frame_pointer(&walk->state) : STEP_FAILED;
    if ((!file || walk->is_interrupted) && stub_map_find(unwinder->stubs, address, &place) &&
        (!file || (file->module == place.module.module && is_hop_target(&place, address))))
        return step_in_patched(walk, &place, address);
    if (file)
        return step_in_file(walk, file, in_file);
    walk->frame.function = jit_function(walk, address);
    return step_by_frame_pointer(&walk->state);
}

/* Fills in the unwinder's frames, innermost first. Returns whether they reach the root. */
static bool find_frames(struct walk *walk, unsigned *count)
{
    uint64_t *registers = walk->state.registers;

    for (*count = 0; *count < MAX_FRAMES;) {
        const uint64_t bottom = registers[STACK_REGISTER];
        const bool was_interrupted = walk->is_interrupted;
        const enum unwind_step result = step(walk);
        /* A return address that leads to no code means that the step before went wrong. */
        if (result == STEP_FAILED && *count > 0 &&
            walk->frame.function == walk->unwinder->symbols->unknown)
            break;
        walk->unwinder->frames[(*count)++] = walk->frame;
        if (result != STEP_TO_CALLER && result != STEP_TO_INTERRUPTED)
            return result == STEP_AT_ROOT;
        /* aarch64 may have put a signature above the address. */
        if ((registers[ADDRESS_REGISTER] &= SLOT_VALUE_MASK) == 0)
            return true;
        walk->is_interrupted = result == STEP_TO_INTERRUPTED;
        if (result == STEP_TO_CALLER && !was_interrupted && registers[STACK_REGISTER] <= bottom)
            break;
    }
    return false;
}

bool sample_unwinder_reaches_root(struct sample_unwinder *unwinder, pid_t pid,
                                  const struct sampled_thread *state, struct sampled_thread *stop)
{
    struct walk walk = {unwinder, pid, *state, true};
    unsigned count;
    const bool reaches_root = find_frames(&walk, &count);

    if (stop)
        *stop = walk.state;
    return reaches_root;
}

/* How many of the innermost frames are the runtime's work. It reads the clock through libc and the
 * vdso. Any other function that it calls is one that the program has asked for. */
static unsigned count_own_frames(const struct found_frame *frames, unsigned count)
{
    enum { CLOCK_FRAMES = 3 };

    for (unsigned i = 0;
         i < count && (i == 0 || frames->function == &VDSO_CODE) && i <= CLOCK_FRAMES; i++)
        if (frames[i].function == &OWN_CODE)
            return i + 1;
    return 0;
}

const struct stack *sample_unwinder_unwind(struct sample_unwinder *unwinder, pid_t pid,
                                           const struct sampled_thread *state, bool is_in_kernel)
{
    struct stack_table *stacks = unwinder->stacks;
    const struct stack *stack = NULL;
    unsigned count = 0;

    if (state && !find_frames(&(struct walk){unwinder, pid, *state, true}, &count)) {
        /* The copy has ended on a side stack, where all that runs is the runtime's work. */
        if (count > 0 && unwinder->frames[count - 1].function == &OWN_CODE)
            return stack_table_add_call(stacks, NULL, &OWN_CODE);
        stack = stack_table_add_gap(stacks, NULL);
    }
    const unsigned own = count_own_frames(unwinder->frames, count);
    for (unsigned i = count; i-- > own;) {
        const struct found_frame *frame = &unwinder->frames[i];
        if (!frame->function)
            stack = stack_table_add_address(stacks, stack, frame->module, frame->address);
        else if (frame->function != &OWN_CODE)
            stack = stack_table_add_call(stacks, stack, frame->function);
    }
    if (own > 0 || is_in_kernel || !stack)
        stack = stack_table_add_call(stacks, stack, own > 0 ? &OWN_CODE : &KERNEL_CODE);
    return stack;
}
