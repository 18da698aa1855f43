#include "tests/unit/planner/loaded_plan.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

static bool holds(const struct loaded_plan *plan, struct plan_table table, size_t element)
{
    return table.offset % 4 == 0 && table.offset >= sizeof *plan->header &&
           table.offset + table.count * element <= plan->size;
}

static bool relocate(const struct loaded_plan *plan, uint32_t relocation)
{
    const enum plan_relocation_kind kind = relocation % (1 << PLAN_KIND_BITS);
    const size_t offset = relocation >> PLAN_KIND_BITS, size = kind < PLAN_MODULE_ADDRESS ? 4 : 8;
    const uint64_t added[] = {-plan->area, plan->area, LOAD_BIAS, LOAD_BIAS + plan->area};
    uint64_t value = 0;

    if (offset + size > plan->header->relocations.offset)
        return false;
    memcpy(&value, plan->bytes + offset, size);
    if (size == 4 && plan->module->machine == EM_AARCH64)
        value = (value & 0xfc000000) | ((value + added[kind] / 4) & 0x03ffffff);
    else
        value += added[kind];
    memcpy(plan->bytes + offset, &value, size);
    return true;
}

static uint64_t relative_to(uint64_t base, struct byte_cursor *bytes)
{
    return base + (uint64_t)(int32_t)bytes_fixed(bytes, 4);
}

/* Unwinders in the process search such an index, which libdw does not read here. */
static bool read_index(const struct loaded_plan *plan, uint32_t offset, GArray *ranges)
{
    const uint64_t index = plan->area + offset,
                   frames = plan->header->sections[2].sh_addr - LOAD_BIAS;
    struct byte_cursor bytes = loaded_plan_at(plan, index);
    uint64_t reached = 0;

    if (bytes_fixed(&bytes, 4) != 0x3b031b01 || relative_to(index + 4, &bytes) != frames)
        return false;
    for (uint64_t count = bytes_fixed(&bytes, 4); count > 0; count--) {
        const uint64_t start = relative_to(index, &bytes), field = relative_to(index, &bytes) + 8;
        struct byte_cursor description = loaded_plan_at(plan, field);
        if (start < reached || relative_to(field, &description) != start)
            return false;
        reached = start + bytes_fixed(&description, 4);
        g_array_append_val(ranges, ((struct range){start, reached - start}));
    }
    return true;
}

const char *loaded_plan_init(struct loaded_plan *plan, const struct module_code *module,
                             GBytes *bytes)
{
    const size_t size = g_bytes_get_size(bytes);
    uint8_t *copy = g_memdup2(g_bytes_get_data(bytes, NULL), size);
    const struct plan_header *header = (const struct plan_header *)copy;

    *plan = (struct loaded_plan){module,
                                 copy,
                                 size,
                                 .header = header,
                                 .descriptions = g_array_new(false, false, sizeof(struct range)),
                                 .hop_targets = g_array_new(false, false, sizeof(struct range))};
    if (size < sizeof *header || !holds(plan, header->functions, sizeof *plan->functions) ||
        !holds(plan, header->patches, sizeof *plan->patches) ||
        !holds(plan, header->relocations, sizeof(uint32_t)))
        return "a table lies outside the plan";
    plan->functions = (const struct plan_function *)(copy + header->functions.offset);
    plan->patches = (const struct plan_patch *)(copy + header->patches.offset);
    plan->area = (MAX(header->reach.end, module->end) | UINT64_C(0xfff)) + 0x1001;
    plan->is_too_far = plan->area + size - header->reach.start >=
                       UINT64_C(1) << (module->machine == EM_AARCH64 ? 27 : 31);
    for (uint32_t i = 0; i < header->relocations.count; i++)
        if (!relocate(plan, ((const uint32_t *)(copy + header->relocations.offset))[i]))
            return "a relocation lies outside the plan";
    plan->stubs =
        (struct range){header->sections[1].sh_addr - LOAD_BIAS, header->sections[1].sh_size};
    elf_version(EV_CURRENT);
    if (!(plan->elf = elf_memory((char *)copy, size)) ||
        !(plan->frames = dwarf_getcfi_elf(plan->elf)))
        return "libdw finds no unwind tables in the plan";
    return read_index(plan, header->frame_index, plan->descriptions) &&
                   plan->descriptions->len == header->functions.count &&
                   read_index(plan, header->hop_index, plan->hop_targets)
               ? NULL
               : "the index of the unwind tables is wrong";
}

void loaded_plan_clear(struct loaded_plan *plan)
{
    if (plan->frames)
        dwarf_cfi_end(plan->frames);
    g_array_unref(plan->descriptions);
    g_array_unref(plan->hop_targets);
    elf_end(plan->elf);
    g_free(plan->bytes);
}

struct byte_cursor loaded_plan_at(const struct loaded_plan *plan, uint64_t address)
{
    if (address - plan->area >= plan->size)
        return module_code_at(plan->module, address);
    return (struct byte_cursor){plan->bytes + (address - plan->area), plan->bytes + plan->size};
}

/* Returns whether the register's rule has that operation, and sets its operand. */
static bool find_operation(Dwarf_Frame *frame, int number, uint8_t atom, uint64_t *operand)
{
    Dwarf_Op room[3], *rule;
    size_t count = 0;

    dwarf_frame_register(frame, number, room, &rule, &count);
    while (count > 0 && rule[count - 1].atom != atom)
        count--;
    *operand = count ? rule[count - 1].number : 0;
    return count > 0;
}

struct unwind_state loaded_plan_unwind(const struct loaded_plan *plan, uint64_t address)
{
    const bool is_aarch64 = plan->module->machine == EM_AARCH64;
    struct unwind_state state = {0};
    Dwarf_Frame *frame;
    Dwarf_Op *cfa;
    size_t count;
    uint64_t operand;
    bool is_signal_frame;

    if (dwarf_cfi_addrframe(plan->frames, LOAD_BIAS + address, &frame) != 0)
        return state;
    const int column = dwarf_frame_info(frame, NULL, NULL, &is_signal_frame);
    if (dwarf_frame_cfa(frame, &cfa, &count) == 0 && count == 1 &&
        cfa->number == (is_aarch64 ? 31 : 7) &&
        find_operation(frame, column, DW_OP_const8u, &operand)) {
        /* An unwinder takes one from a return address before it looks that up. */
        state.address = operand - LOAD_BIAS - !is_signal_frame;
        state.stack_bytes = (int64_t)cfa->number2;
        state.has_saved_link = is_aarch64 &&
                               find_operation(frame, 30, DW_OP_plus_uconst, &operand) &&
                               operand == (uint64_t)-8;
    }
    free(frame);
    return state;
}
