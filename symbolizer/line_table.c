#include "symbolizer/line_table.h"

#include <dwarf.h>
#include <string.h>

#include "symbolizer/dwarf/byte_cursor.h"

struct line_table {
    struct byte_cursor program;
    const uint8_t *operand_counts; /* of the standard opcodes, from 1 */
    uint8_t instruction_size, line_range, first_special;
    int8_t line_base;
    GArray *rows; /* NULL until first needed */
};

/* The registers of DWARF's line state machine that affect the file and the line. */
struct line_state {
    uint64_t address;
    unsigned file, line;
    bool in_sequence, discarded;
    struct line_row row; /* begun, but its end is not yet known */
};

static bool read_header(struct line_table *table, struct byte_cursor header, unsigned version)
{
    table->instruction_size = (uint8_t)bytes_fixed(&header, 1);
    bytes_take(&header, version >= 4 ? 2 : 1); /* operations per instruction, default is_stmt */
    table->line_base = (int8_t)bytes_fixed(&header, 1);
    table->line_range = (uint8_t)bytes_fixed(&header, 1);
    table->first_special = (uint8_t)bytes_fixed(&header, 1);
    table->operand_counts = header.next;
    return table->line_range > 0 && table->first_special <= bytes_left(&header);
}

struct line_table *line_table_take(uint8_t *section, size_t size, uint64_t offset)
{
    struct line_table *table = g_new0(struct line_table, 1);
    struct byte_cursor rest = {section + MIN(offset, size), section + size};
    size_t offset_size = 4;
    uint64_t length = bytes_fixed(&rest, offset_size);
    if (length == DWARF3_LENGTH_64_BIT)
        length = bytes_fixed(&rest, offset_size = 8);

    size_t start = (size_t)(rest.next - section);
    struct byte_cursor unit = bytes_take(&rest, length);
    unsigned version = (unsigned)bytes_fixed(&unit, 2);
    bytes_take(&unit, version >= 5 ? 2 : 0); /* sizes of address and segment */
    uint64_t header_size = bytes_fixed(&unit, offset_size);
    if (version < 2 || version > 5 || !read_header(table, bytes_take(&unit, header_size), version))
        return table;

    table->program = unit;
    uint64_t shortened = GUINT64_TO_LE((uint64_t)(unit.next - section) - start);
    memcpy(section + start - offset_size, &shortened, offset_size);
    return table;
}

bool line_table_is_readable(const struct line_table *table)
{
    return table->program.next;
}

void line_table_free(struct line_table *table)
{
    if (table->rows)
        g_array_unref(table->rows);
    g_free(table);
}

static void end_row(struct line_table *table, struct line_state *state)
{
    if (state->in_sequence && !state->discarded && state->address > state->row.range.start) {
        state->row.range.size = state->address - state->row.range.start;
        g_array_append_val(table->rows, state->row);
    }
}

static void begin_row(struct line_table *table, struct line_state *state)
{
    if (!state->in_sequence)
        state->discarded |= is_discarded(state->address);
    else if (state->row.file == state->file && state->row.line == state->line)
        return;
    end_row(table, state);
    state->row = (struct line_row){{state->address, 0}, state->file, state->line};
    state->in_sequence = true;
}

static void run_extended(struct line_table *table, struct line_state *state,
                         struct byte_cursor operation)
{
    uint64_t opcode = bytes_fixed(&operation, 1);
    if (opcode == DW_LNE_end_sequence) {
        end_row(table, state);
        *state = (struct line_state){.file = 1, .line = 1};
    } else if (opcode == DW_LNE_set_address) {
        state->address = bytes_fixed(&operation, bytes_left(&operation));
        state->discarded = is_discarded(state->address);
    }
}

static void advance(const struct line_table *table, struct line_state *state, unsigned special)
{
    state->address +=
        (special - table->first_special) / table->line_range * table->instruction_size;
}

static void run_standard(struct line_table *table, struct line_state *state, unsigned opcode)
{
    struct byte_cursor *program = &table->program;
    switch (opcode) {
    case DW_LNS_copy:
        begin_row(table, state);
        break;
    case DW_LNS_advance_pc:
        state->address += bytes_leb128(program, false) * table->instruction_size;
        break;
    case DW_LNS_advance_line:
        state->line += (unsigned)bytes_leb128(program, true);
        break;
    case DW_LNS_set_file:
        state->file = (unsigned)bytes_leb128(program, false);
        break;
    case DW_LNS_const_add_pc:
        advance(table, state, UINT8_MAX);
        break;
    case DW_LNS_fixed_advance_pc:
        state->address += bytes_fixed(program, 2);
        break;
    default:
        for (unsigned i = 0; i < table->operand_counts[opcode - 1]; i++)
            bytes_leb128(program, false);
    }
}

static void decode(struct line_table *table)
{
    table->rows = g_array_new(false, false, sizeof(struct line_row));
    struct byte_cursor *program = &table->program;
    struct line_state state = {.file = 1, .line = 1};
    while (bytes_left(program)) {
        unsigned opcode = *program->next++;
        if (opcode == 0) {
            run_extended(table, &state, bytes_take(program, bytes_leb128(program, false)));
        } else if (opcode < table->first_special) {
            run_standard(table, &state, opcode);
        } else {
            advance(table, &state, opcode);
            state.line += (unsigned)table->line_base;
            state.line += (opcode - table->first_special) % table->line_range;
            begin_row(table, &state);
        }
    }
    ranges_sort(table->rows);
}

const struct line_row *line_table_find(struct line_table *table, uint64_t address)
{
    if (!table->rows)
        decode(table);
    return ranges_find(table->rows, address);
}
