#include "cli/report/stacks.h"

#include "analysis/views/through.h"
#include "cli/report/sample_notes.h"
#include "cli/term/text.h"
#include "support/format_number.h"

#define DEFINITION_MARK ", definition"

enum { MARGIN = 16, PRINTED_FRAMES = 32, PADDED_NAME_WIDTH = 48, MIN_NAME_WIDTH = 20 };

static const struct profile_frame *frame_at(const struct profile *profile, uint32_t index)
{
    return index == PROFILE_NONE ? NULL : PROFILE_ROW(profile->frames, frame, index);
}

const char *symbol_source_text(struct table *table, const struct profile_symbol *symbol)
{
    if (!symbol || !symbol->file)
        return NULL;
    return symbol->line ? table_printf(table, "%s:%u", symbol->file, symbol->line) : symbol->file;
}

const char *stack_source_text(struct table *table, const struct profile *profile, uint32_t stack)
{
    const struct profile_frame *frame = frame_at(profile, stack);
    const char *source = frame ? symbol_source_text(table, &frame->symbol) : NULL;

    return source && frame_has_definition_line(frame)
               ? table_printf(table, "%s" DEFINITION_MARK, source)
               : source;
}

const struct profile_symbol *stack_top(const struct profile *profile, uint32_t stack)
{
    return stack == PROFILE_NONE ? NULL : &frame_at(profile, stack)->symbol;
}

static const struct profile_frame *innermost_of(const struct profile *profile, uint32_t stack,
                                                enum code_owner owner)
{
    const struct profile_frame *frame = frame_at(profile, stack);

    while (frame && profile_code_owner(profile, &frame->symbol) != owner)
        frame = frame_at(profile, frame->caller);
    return frame;
}

const struct profile_frame *stack_program_frame(const struct profile *profile, uint32_t stack)
{
    return innermost_of(profile, stack, CODE_OF_PROGRAM);
}

const struct profile_symbol *stack_locker(const struct profile *profile, uint32_t stack)
{
    const struct profile_frame *frame = stack_program_frame(profile, stack);

    if (!frame)
        frame = innermost_of(profile, stack, CODE_OF_STANDARD_LIBRARY);
    return frame ? &frame->symbol : stack_top(profile, stack);
}

bool stack_has_address(const struct profile *profile, uint32_t stack)
{
    for (const struct profile_frame *frame; (frame = frame_at(profile, stack));
         stack = frame->caller)
        if (name_is_address(frame->symbol.name))
            return true;
    return false;
}

static GPtrArray *frames_of(const struct profile *profile, uint32_t stack)
{
    GPtrArray *frames = g_ptr_array_new();
    for (const struct profile_frame *frame; (frame = frame_at(profile, stack));
         stack = frame->caller)
        g_ptr_array_add(frames, (gpointer)frame);
    return frames;
}

/* Returns the file's base name and the line, or else the module's base name, or else "". The caller
 * frees it. */
static char *place_of(const struct profile *profile, const struct profile_frame *frame)
{
    const struct profile_symbol *symbol = &frame->symbol;
    const char *path = symbol->file;
    if (!path && symbol->module != PROFILE_NONE)
        path = PROFILE_ROW(profile->modules, module, symbol->module)->path;
    const char *slash = path ? strrchr(path, '/') : NULL;
    GString *place = g_string_new(slash ? slash + 1 : path);
    if (symbol->file && symbol->line)
        g_string_append_printf(place, ":%u", symbol->line);
    if (frame_has_definition_line(frame))
        g_string_append(place, DEFINITION_MARK);
    if (frame->inlined)
        g_string_append(place, place->len ? ", inlined" : "inlined");
    return g_string_free(place, FALSE);
}

static void stack_expand(GString *text, const void *profile, uint64_t stack)
{
    g_autoptr(GPtrArray) frames = frames_of(profile, (uint32_t)stack);
    for (unsigned i = frames->len; i-- > 0;) {
        const struct profile_frame *frame = frames->pdata[i];
        g_autofree char *place = place_of(profile, frame);
        g_string_append(text, profile_name(frame->symbol.name));
        if (*place)
            g_string_append_printf(text, " (%s)", place);
        if (i > 0)
            g_string_append_c(text, ';');
    }
}

struct table *stacks_table_new(const struct column *columns, unsigned count,
                               const struct profile *profile, bool with_stacks)
{
    struct table *table = table_new(columns, count);

    table->expand = stack_expand;
    table->context = profile;
    for (unsigned i = 0; i < count; i++)
        if (columns[i].type == COLUMN_LAZY && !with_stacks)
            table->columns[i].key = NULL;
    return table;
}

static void print_frame(const struct profile *profile, const struct profile_frame *frame,
                        unsigned name_width, FILE *stream)
{
    g_autofree char *place = place_of(profile, frame);
    unsigned terminal_width = cli_terminal_width(stream), room = G_MAXUINT;
    if (terminal_width) {
        unsigned taken = MARGIN + 2 + text_width(place);
        room = MAX(terminal_width - MIN(taken, terminal_width), MIN_NAME_WIDTH);
    }
    g_autoptr(GString) line = g_string_new(NULL);
    unsigned used = text_append_fitted(line, profile_name(frame->symbol.name), room);
    if (*place) {
        int padding = MAX((int)MIN(name_width, room) - (int)used, 0);
        g_string_append_printf(line, "%*s  %s", padding, "", cli_style(stream, CLI_DIM));
        cli_append_printable(line, place, strlen(place));
        g_string_append(line, cli_style(stream, CLI_PLAIN));
    }
    fprintf(stream, "%s\n", line->str);
}

void stack_print(const struct profile *profile, uint32_t stack, const char *label, FILE *stream)
{
    g_autoptr(GPtrArray) frames = frames_of(profile, stack);
    unsigned shown = MIN(frames->len, PRINTED_FRAMES), name_width = 0;
    for (unsigned i = 0; i < shown; i++) {
        const struct profile_frame *frame = frames->pdata[i];
        unsigned width = text_width(profile_name(frame->symbol.name));
        name_width = CLAMP(width, name_width, PADDED_NAME_WIDTH);
    }

    fprintf(stream, "%s%*s%s  ", cli_style(stream, CLI_DIM), MARGIN - 2, label,
            cli_style(stream, CLI_PLAIN));
    if (shown == 0)
        fprintf(stream, "%s\n", profile_name(NULL));
    for (unsigned i = 0; i < shown; i++) {
        fprintf(stream, "%*s", i ? MARGIN : 0, "");
        print_frame(profile, frames->pdata[i], name_width, stream);
    }
    if (shown < frames->len)
        fprintf(stream, "%*s… and %s\n", MARGIN, "",
                counted(frames->len - shown, "more frame").text);
}
