#include "manager/observe/blocked_stack.h"

#include "manager/arch/call_sites.h"
#include "manager/util/locked.h"

enum {
    MAX_CANDIDATES = 64,
    WORD_BYTES = sizeof(uint64_t),
    /* Only saved registers lie between a function's variables and its frame record. */
    SAVED_REGISTER_BYTES = 6 * WORD_BYTES,
};

/* A candidate's rank is the sum of the flags that are true of it. */
enum { IS_PLAUSIBLE = 1, CALLS_THE_FUNCTION = 2, REACHES_ROOT = 4, BEST_RANK = 7 };

struct search {
    struct sample_unwinder *unwinder;
    struct symbol_registry *symbols;
    const struct blocked_thread *thread;
};

static const struct code_region *code_at(const struct search *search, uint64_t address)
{
    return code_maps_find(sample_unwinder_maps(search->unwinder), search->thread->pid, address);
}

/* Where the function starts that has the instruction before `address`; 0 if that is not known. */
static uint64_t function_start(const struct search *search, uint64_t address)
{
    const struct code_region *region = code_at(search, address);
    uint64_t in_file;
    unsigned count;

    if (!region || !region->file ||
        !code_files_locate(sample_unwinder_files(search->unwinder), region->file,
                           search->thread->pid, address - region->range.start + region->offset,
                           &in_file) ||
        !region->file->module)
        return 0;
    LOCKED(&search->symbols->lock);
    const struct symbol *frames = symbol_file_frames(region->file->module->file, in_file, &count);
    return frames[count - 1].start ? address - in_file + frames[count - 1].start : 0;
}

static bool is_return_address(const struct search *search, uint64_t address, uint64_t *target)
{
    uint8_t code[CALL_SITE_BYTES];

    return code_at(search, address) &&
           blocked_thread_read_memory(search->thread, address - sizeof code, code, sizeof code) &&
           ends_with_call(code, address, target);
}

/* A function without unwind tables may have no frame at all, as Go's system calls have none. Its
 * return address is then on top, and the frame pointer is its caller's. */
static void leave_frameless_function(const struct search *search, struct sampled_thread *stop)
{
    uint64_t caller, target;

    if (!HAS_LINK_REGISTER && sampled_thread_read(stop, stop->registers[STACK_REGISTER], &caller) &&
        is_return_address(search, caller, &target)) {
        stop->registers[ADDRESS_REGISTER] = caller;
        stop->registers[STACK_REGISTER] += WORD_BYTES;
    }
}

/* Calls that have returned leave records behind, among the function's variables. */
static uint64_t skip_variables(const struct search *search, uint64_t function, uint64_t bottom)
{
    uint8_t code[PROLOGUE_BYTES];

    return function && blocked_thread_read_memory(search->thread, function, code, sizeof code)
               ? bottom + room_below_frame_record(code)
               : bottom;
}

static bool reaches_root(const struct search *search, uint64_t frame)
{
    struct sampled_thread trial = search->thread->state;

    trial.registers[FRAME_REGISTER] = frame;
    return sample_unwinder_reaches_root(search->unwinder, search->thread->pid, &trial, NULL);
}

/* A call of another function in the same module is plausible only as the way to a tail call, and so
 * only in the expected place. Returns the first of the best candidates. */
static uint64_t find_frame_pointer(const struct search *search, struct sampled_thread stop)
{
    uint64_t best = UNKNOWN_REGISTER, caller, target;
    unsigned best_rank = 0, candidates = 0;

    if (stop.registers[STACK_REGISTER] == stop.stack_start)
        leave_frameless_function(search, &stop);
    const uint64_t address = stop.registers[ADDRESS_REGISTER];
    const uint64_t function = function_start(search, address);
    const uint64_t lowest = skip_variables(search, function, stop.registers[STACK_REGISTER]);
    for (uint64_t frame = lowest; best_rank < BEST_RANK && candidates < MAX_CANDIDATES &&
                                  sampled_thread_read(&stop, frame + WORD_BYTES, &caller);
         frame += WORD_BYTES) {
        if (!is_return_address(search, caller, &target))
            continue;
        candidates++;
        unsigned rank = IS_PLAUSIBLE + (function && target == function ? CALLS_THE_FUNCTION : 0);
        if (rank + REACHES_ROOT <= best_rank ||
            (function && target != function && frame > lowest + SAVED_REGISTER_BYTES &&
             code_at(search, target) == code_at(search, address)))
            continue;
        rank += reaches_root(search, frame) ? REACHES_ROOT : 0;
        if (rank > best_rank) {
            best = frame;
            best_rank = rank;
        }
    }
    return best;
}

const struct stack *blocked_stack_unwind(struct sample_unwinder *unwinder,
                                         struct symbol_registry *symbols,
                                         const struct blocked_thread *thread)
{
    struct sampled_thread state = thread->state, stop;

    if (!sample_unwinder_reaches_root(unwinder, thread->pid, &state, &stop) &&
        stop.registers[FRAME_REGISTER] == UNKNOWN_REGISTER)
        state.registers[FRAME_REGISTER] =
            find_frame_pointer(&(struct search){unwinder, symbols, thread}, stop);
    return sample_unwinder_unwind(unwinder, thread->pid, &state, false);
}
