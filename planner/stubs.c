#include "planner/stubs.h"

#include "planner/analysis/results.h"
#include "planner/analysis/stack_arguments.h"

#include <stddef.h>
#include <stdlib.h>

/* Stubs are aligned as the functions that they start are. */
enum { STUB_ALIGNMENT = 16 };

/* A jump in a stub to the copy of a moved instruction, which may not be written yet. */
struct inner_jump {
    uint32_t offset, target;
};

struct stub_job {
    struct plan_writer *writer;
    const struct code_map *map;
    const struct sites *sites;
    const struct windows *windows;
    uint32_t record, detour_record;
    uint32_t arguments_record, result_record, no_result_record;
    uint32_t *copies;    /* the offset of each moved instruction's, past the hook of an entry */
    GArray *inner_jumps; /* NULL until there is one */
    struct code_range interdependent;
};

static const struct part *part_at(const struct stub_job *job, uint32_t address)
{
    return part_has(job->sites->head, address) ? job->sites->head
                                               : code_map_part_at(job->map, address);
}

static int compare_addresses(const void *left, const void *right)
{
    const uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;

    return (a > b) - (a < b);
}

/* Returns NULL if this function does not move the instruction. */
static const uint32_t *find_moved(const struct stub_job *job, uint32_t address)
{
    return bsearch(&address, job->windows->moved->data, job->windows->moved->len, sizeof address,
                   compare_addresses);
}

/* A function with more parts gets one range for all but the first. */
static void write_record(struct stub_job *job)
{
    const struct part *head = job->sites->head;
    struct code_range parts[PLAN_FUNCTION_PARTS] = {{part_start(head), part_end(head)}};

    for (const struct part *part = head->next; part; part = part->next)
        parts[1] = (struct code_range){part == head->next ? part_start(part)
                                                          : MIN(parts[1].start, part_start(part)),
                                       MAX(parts[1].end, part_end(part))};
    job->record = stub_offset(job->writer);
    buffer_put_address(&job->writer->stubs, part_start(head));
    buffer_put(&job->writer->stubs, parts, sizeof parts);
}

static void write_detour_record(struct stub_job *job)
{
    const struct plan_detour record = {.function = job->sites->purpose.detour_id};

    job->detour_record = stub_offset(job->writer);
    buffer_relocate(&job->writer->stubs,
                    job->detour_record + offsetof(struct plan_detour, original), PLAN_STUB_ADDRESS);
    buffer_put(&job->writer->stubs, &record, sizeof record);
}

/* Whether callers may leave out the argument that the step is for. */
static bool is_in_doubt(const struct stub_job *job, const struct capture_steps *steps,
                        const struct capture_step *step)
{
    const struct sites *sites = job->sites;

    if (step->action == CAPTURE_PASSED)
        return !is_read_from(job->map, sites->head, sites->entry,
                             g_array_index(steps->registers, struct value_register, step->from));
    return step->action == CAPTURE_STACK && sites->purpose.capture->needs_stack_use &&
           !uses_stack_argument(job->map, sites->head, step->from, step->size);
}

/* Returns its offset. `steps` is NULL for none. */
static uint32_t write_capture_record(const struct stub_job *job, const struct capture_steps *steps)
{
    const struct patch_purpose *purpose = &job->sites->purpose;
    struct plan_buffer *stubs = &job->writer->stubs;
    const struct plan_capture record = {
        part_start(job->sites->head),    purpose->capture->layout,
        steps ? steps->fixed_bytes : 0,  steps ? (uint8_t)steps->steps->len : 0,
        purpose->capture->kept_register, !purpose->records_calls,
    };

    buffer_align(stubs, sizeof(uint64_t));
    const uint32_t offset = buffer_size(stubs);
    buffer_relocate(stubs, offset + offsetof(struct plan_capture, function), PLAN_MODULE_ADDRESS);
    buffer_put(stubs, &record, sizeof record);
    for (guint i = 0; i < record.step_count; i++) {
        struct capture_step step = g_array_index(steps->steps, struct capture_step, i);
        if (is_in_doubt(job, steps, &step))
            step.action = CAPTURE_NOTHING;
        buffer_put(stubs, &step, sizeof step);
    }
    return offset;
}

static void write_capture_records(struct stub_job *job)
{
    const struct patch_purpose *purpose = &job->sites->purpose;

    job->arguments_record = write_capture_record(job, &purpose->capture->arguments);
    job->result_record = job->no_result_record = write_capture_record(job, NULL);
    if (purpose->captures_result)
        job->result_record = write_capture_record(job, &purpose->capture->result);
}

/* What follows the jump is the original function, which the hook calls. */
static void write_detour(const struct stub_job *job)
{
    const struct architecture *architecture = job->map->architecture;
    const struct sites *sites = job->sites;
    const bool has_landing = sites->entry != part_start(sites->head);
    const struct decoded_instruction landing =
        instruction_at(job->map, sites->head,
                       has_landing ? instruction_before(job->map, sites->entry) : sites->entry);

    architecture->detour(job->writer, job->detour_record, sites->entry,
                         has_landing ? &landing : NULL);
    buffer_set_32(&job->writer->stubs, job->detour_record + offsetof(struct plan_detour, original),
                  stub_offset(job->writer));
    if (has_landing)
        architecture->copy(job->writer, &landing);
}

static bool needs_record(const struct stub_job *job)
{
    for (guint i = 0; i < job->sites->exits->len; i++)
        if (g_array_index(job->sites->exits, struct exit_site, i).hook == STUB_HOOK_JUMP)
            return true;
    return job->map->architecture->needs_record;
}

/* At a tail jump, the result is yet to be computed. */
static void call_hook(const struct stub_job *job, enum stub_hook hook,
                      const struct decoded_instruction *site, int32_t stack_bytes)
{
    struct hook_call call = {hook, part_start(job->sites->head), job->record, site, stack_bytes};

    if (job->sites->purpose.capture && hook == STUB_HOOK_ENTER) {
        call.hook = STUB_HOOK_ARGUMENTS;
        call.record = job->arguments_record;
    } else if (job->sites->purpose.capture && hook == STUB_HOOK_EXIT) {
        call.hook = STUB_HOOK_RESULT;
        call.record = site->kind == CODE_RETURN ? job->result_record : job->no_result_record;
    }
    job->map->architecture->call_hook(job->writer, &call);
}

/* `target` is an address or an offset, which only the relocation tells apart. */
static void write_jump(const struct stub_job *job, uint32_t target)
{
    const struct architecture *architecture = job->map->architecture;
    uint8_t jump[PATCH_BYTES];

    architecture->encode_jump(jump, FORM_JUMP, architecture->jump_size,
                              target - stub_offset(job->writer));
    buffer_put(&job->writer->stubs, jump, architecture->jump_size);
}

static void jump_to_module(const struct stub_job *job, uint32_t address)
{
    write_jump(job, address);
    stub_refers_to(job->writer, stub_offset(job->writer) - (uint32_t)sizeof address, address);
}

/* A patch at the end of a part may go on into the padding. */
static void depend_on(struct stub_job *job, const struct part *part)
{
    struct code_range *range = &job->interdependent;

    range->start = range->end ? MIN(range->start, part_start(part)) : part_start(part);
    range->end = MAX(range->end, part->padding_end);
}

/* A branch goes to the start of a window by way of the module, so that a thread leaves the stubs
 * once the patch is undone. Only a branch into a window makes two patches depend on each other. */
static void follow_branch(struct stub_job *job, const struct decoded_instruction *branch)
{
    const uint32_t target = branch->target;

    if (!find_moved(job, target) ||
        (mark_at(job->map, target)->starts_window && target != job->sites->entry)) {
        jump_to_module(job, target);
        return;
    }
    if (!job->inner_jumps)
        job->inner_jumps = g_array_new(false, false, sizeof(struct inner_jump));
    g_array_append_vals(job->inner_jumps, &(struct inner_jump){stub_offset(job->writer), target},
                        1);
    write_jump(job, 0);
    depend_on(job, part_at(job, branch->address));
    depend_on(job, part_at(job, target));
}

static void write_instruction(struct stub_job *job, const struct decoded_instruction *instruction)
{
    const struct architecture *architecture = job->map->architecture;
    const struct exit_site *exit = sites_exit_at(job->sites, instruction->address);
    const uint32_t start = stub_offset(job->writer);

    if (instruction->kind == CODE_BRANCH)
        architecture->begin_skip(job->writer, instruction);
    if (exit)
        call_hook(job, exit->hook, instruction, 0);
    if (instruction->kind != CODE_BRANCH && instruction->kind != CODE_JUMP)
        architecture->copy(job->writer, instruction);
    else if (exit)
        jump_to_module(job, instruction->target);
    else
        follow_branch(job, instruction);
    if (instruction->kind == CODE_BRANCH)
        architecture->end_skip(buffer_at(&job->writer->stubs, start),
                               stub_offset(job->writer) - start);
}

/* `patch` has its address, size and permanence. `target` is an address for a hop, and otherwise an
 * offset. */
static void add_patch(const struct stub_job *job, struct plan_patch patch, enum jump_form form,
                      uint32_t target)
{
    patch.is_permanent |= job->sites->purpose.has_detour;
    memcpy(patch.original, module_code_at(job->map->module, patch.address).next, patch.size);
    job->map->architecture->encode_jump(patch.replacement, form, patch.size,
                                        target - patch.address);
    plan_writer_add_patch(job->writer, &patch, form != FORM_HOP);
}

/* Leads the window that starts at `address` to what is written next. */
static void patch_window(const struct stub_job *job, uint32_t address)
{
    const struct architecture *architecture = job->map->architecture;
    const struct hop *hop = windows_hop_from(job->windows, address);
    const bool is_permanent = hop || mark_at(job->map, address)->kind == CODE_HOST;

    if (hop) {
        add_patch(job, (struct plan_patch){address, architecture->hop_size}, FORM_HOP, hop->to);
        stub_frames_add_hop(&job->writer->frames, address,
                            (struct code_range){hop->to, hop->to + architecture->jump_size});
    }
    add_patch(job,
              (struct plan_patch){hop ? hop->to : address, architecture->jump_size, is_permanent},
              FORM_JUMP, stub_offset(job->writer));
}

static void redirect_first_call(const struct stub_job *job)
{
    const struct decoded_instruction call =
        instruction_at(job->map, job->sites->head, job->sites->first_call);

    add_patch(job, (struct plan_patch){call.address, call.size}, FORM_CALL,
              stub_offset(job->writer));
    stub_describe(job->writer, (struct stub_state){call.address, sizeof(uint64_t)});
    call_hook(job, STUB_HOOK_ENTER, &call, job->sites->first_call_stack_bytes);
    job->map->architecture->copy(job->writer, &call);
}

static void write_moved(struct stub_job *job, guint index)
{
    const GArray *moved = job->windows->moved;
    const uint32_t address = g_array_index(moved, uint32_t, index);
    const struct decoded_instruction instruction =
        instruction_at(job->map, part_at(job, address), address);
    const uint32_t next = address + instruction.size;

    if (mark_at(job->map, address)->starts_window)
        patch_window(job, address);
    stub_describe(job->writer, (struct stub_state){address});
    if (address == job->sites->entry && job->sites->purpose.has_detour)
        write_detour(job);
    if (address == job->sites->entry &&
        (job->sites->purpose.records_calls || job->sites->purpose.capture) &&
        !job->windows->redirects_first_call)
        call_hook(job, STUB_HOOK_ENTER, &instruction, 0);
    job->copies[index] = stub_offset(job->writer);
    write_instruction(job, &instruction);
    if (kind_falls_through(instruction.kind) &&
        (index + 1 == moved->len || g_array_index(moved, uint32_t, index + 1) != next ||
         mark_at(job->map, next)->starts_window)) {
        stub_describe(job->writer, (struct stub_state){next});
        jump_to_module(job, next);
    }
}

static void link_inner_jumps(const struct stub_job *job)
{
    const struct architecture *architecture = job->map->architecture;
    const uint32_t *moved = (const uint32_t *)job->windows->moved->data;

    for (guint i = 0; i < job->inner_jumps->len; i++) {
        const struct inner_jump jump = g_array_index(job->inner_jumps, struct inner_jump, i);
        architecture->encode_jump(buffer_at(&job->writer->stubs, jump.offset), FORM_JUMP,
                                  architecture->jump_size,
                                  job->copies[find_moved(job, jump.target) - moved] - jump.offset);
    }
    g_array_unref(job->inner_jumps);
}

void stubs_write(struct plan_writer *writer, const struct code_map *map, const struct sites *sites,
                 const struct windows *windows)
{
    g_autofree uint32_t *copies = g_new(uint32_t, windows->moved->len);
    struct stub_job job = {writer, map, sites, windows, .copies = copies};

    buffer_align(&writer->stubs, STUB_ALIGNMENT);
    if (needs_record(&job))
        write_record(&job);
    if (sites->purpose.has_detour)
        write_detour_record(&job);
    if (sites->purpose.capture)
        write_capture_records(&job);
    stub_frames_begin(&writer->frames, stub_offset(writer));
    if (windows->redirects_first_call)
        redirect_first_call(&job);
    for (guint i = 0; i < windows->moved->len; i++)
        write_moved(&job, i);
    if (job.inner_jumps)
        link_inner_jumps(&job);
    stub_frames_end(&writer->frames, stub_offset(writer));
    plan_writer_add_function(writer, part_start(sites->head), job.interdependent,
                             sites->purpose.has_detour);
}
