#include "planner/input/frame_rows.h"

#include <criterion/criterion.h>

#include "tests/unit/disasm/assembler.h"

/* For a part of 64 bytes, each row as "OFFSET:SIZE". A letter follows if it has other rules, and is
 * the same for rows that have the same. */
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
    for (uint32_t i = 0; i < part.row_count; i++) {
        uint32_t first = 0;
        while (rows[first].rules != rows[i].rules)
            first++;
        g_string_append_printf(text, "%s%u:%d%.*s", i ? " " : "", rows[i].address, rows[i].size,
                               rows[i].rules != 0, &"abcdefgh"[first]);
    }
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
    EXPECT_ROWS("41 0d 06 41 0f 01 30 41 0c 06 08 41 0c 07 08", "0:0 1:-1b 2:-1c 3:-1b 4:0");
    EXPECT_ROWS("07 10", "0:-1a");
}

Test(frame_rows, tell_where_registers_are_saved)
{
    EXPECT_ROWS("41 83 02 41 83 03 41 c3 41 86 02 41 08 06 83 02", "0:0 1:0b 2:0c 3:0 4:0e 5:0b");
}

Test(frame_rows, go_back_to_a_remembered_state)
{
    EXPECT_ROWS("0e 10 83 02 41 0a 0e 08 c3 41 0b", "0:8a 1:0 2:8a");
}

Test(frame_rows, end_with_the_part)
{
    EXPECT_ROWS("7f 0e 10 04 ff ff ff ff 0e 18 41", "0:0 63:8");
}

Test(frame_rows, are_unknown_after_a_faulty_instruction)
{
    EXPECT_ROWS("41 3f 41 0e 10", "0:0 1:-1b");
    EXPECT_ROWS("41 0b", "0:0 1:-1b");
    EXPECT_ROWS("41 0a*1000", "0:0 1:-1b");
}

Test(frame_rows, take_no_memory_for_a_huge_register_number)
{
    EXPECT_ROWS("05 ff ff ff ff ff ff 7f 01 41 0e 10", "0:0 1:8");
}
