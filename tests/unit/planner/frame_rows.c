#include "planner/input/frame_rows.h"

#include <criterion/criterion.h>

#include "tests/unit/disasm/assembler.h"

/* For a part of 64 bytes, each row as "OFFSET:SIZE". */
static const char *rows_of(const char *instructions)
{
    static const uint8_t INITIAL[] = {0x0c, 7, 8, 0x90, 1};
    const Dwarf_CIE cie = {.initial_instructions = INITIAL,
                           .initial_instructions_end = INITIAL + sizeof INITIAL,
                           .code_alignment_factor = 1,
                           .data_alignment_factor = -8,
                           .return_address_register = 16};
    struct assembly assembly = assemble(instructions);
    struct module_code *module = module_code_new(EM_X86_64);
    struct described_part part = {{0, 64}};
    g_autoptr(GString) text = g_string_new(NULL);

    frame_rows_read(
        module, &part, &cie,
        (struct byte_cursor){assembly.bytes->data, assembly.bytes->data + assembly.bytes->len});
    cr_assert_eq(part.row_count, module->frame_rows->len);
    const struct frame_row *rows = (const struct frame_row *)module->frame_rows->data;
    for (uint32_t i = 0; i < part.row_count; i++)
        g_string_append_printf(text, "%s%u:%d", i ? " " : "", rows[i].address, rows[i].size);
    module_code_free(module);
    assembly_clear(&assembly);
    return g_intern_string(text->str);
}

#define EXPECT_ROWS(instructions, expected)                                                        \
    cr_expect_str_eq(rows_of(instructions), expected, "the rows are %s", rows_of(instructions))

Test(frame_rows, follow_the_stack_pointer)
{
    EXPECT_ROWS("00", "0:0");
    EXPECT_ROWS("44 0e 20 02 10 13 7e 03 02 00 0c 07 08 04 01 00 00 00 12 07 7d",
                "0:0 4:24 20:8 22:0 23:16");
}

Test(frame_rows, have_no_size_with_a_frame_pointer_or_without_a_caller)
{
    EXPECT_ROWS("41 0d 06 41 0f 01 30 41 0c 06 08 41 0c 07 08", "0:0 1:-1 2:-1 3:-1 4:0");
    EXPECT_ROWS("07 10", "0:-1");
}

Test(frame_rows, pass_over_the_rules_of_other_registers)
{
    EXPECT_ROWS("83 41 c3 06 41 08 41 09 41 41 11 41 41 10 41 02 41 41 2e 41 2d 44 0e 10",
                "0:0 4:8");
}

Test(frame_rows, go_back_to_a_remembered_state)
{
    EXPECT_ROWS("0e 10 83 02 41 0a 0e 08 c3 41 0b", "0:8 1:0 2:8");
}

Test(frame_rows, end_with_the_part)
{
    EXPECT_ROWS("7f 0e 10 04 ff ff ff ff 0e 18 41", "0:0 63:8");
}

Test(frame_rows, are_unknown_after_a_faulty_instruction)
{
    EXPECT_ROWS("41 3f 41 0e 10", "0:0 1:-1");
    EXPECT_ROWS("41 0b", "0:0 1:-1");
    EXPECT_ROWS("41 0a*1000", "0:0 1:-1");
}

Test(frame_rows, take_no_memory_for_a_huge_register_number)
{
    EXPECT_ROWS("05 ff ff ff ff ff ff 7f 01 41 0e 10", "0:0 1:8");
}
