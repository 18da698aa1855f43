#include "planner/output/plan_writer.h"

#include <stddef.h>

enum { STUBS_OFFSET = (sizeof(struct plan_header) + 63) / 64 * 64 };

enum { SECTION_STUBS = 1, SECTION_FRAMES, SECTION_SYMBOLS, SECTION_NAMES };

/* One table holds the names of the sections and of the symbol. */
static const struct elf_names {
    char none[1];
    char stubs[sizeof ".text"], frames[sizeof ".eh_frame"], symbols[sizeof ".symtab"],
        names[sizeof ".strtab"], symbol[sizeof "fxtprof_stub"];
} NAMES = {"", ".text", ".eh_frame", ".symtab", ".strtab", "fxtprof_stub"};

#define NAME(member) offsetof(struct elf_names, member)

_Static_assert(sizeof NAMES <= PLAN_NAME_BYTES, "the names must fit the header");

void plan_writer_init(struct plan_writer *writer, const struct frame_format *format)
{
    *writer = (struct plan_writer){
        .stubs = buffer_new(),
        .patches = buffer_new(),
        .functions = g_array_new(false, false, sizeof(struct plan_function)),
        .reach = {UINT32_MAX, 0},
    };
    stub_frames_init(&writer->frames, format);
    buffer_put(&writer->stubs, (const char[STUBS_OFFSET]){0}, STUBS_OFFSET);
}

void plan_writer_clear(struct plan_writer *writer)
{
    buffer_free(&writer->stubs);
    buffer_free(&writer->patches);
    stub_frames_clear(&writer->frames);
    g_array_unref(writer->functions);
}

static void extend_reach(struct plan_writer *writer, uint32_t address, uint32_t size)
{
    writer->reach.start = MIN(writer->reach.start, address);
    writer->reach.end = MAX(writer->reach.end, address + size);
}

void stub_refers_to(struct plan_writer *writer, uint32_t offset, uint32_t address)
{
    buffer_relocate(&writer->stubs, offset, PLAN_TO_MODULE);
    extend_reach(writer, address, 1);
}

void plan_writer_add_patch(struct plan_writer *writer, const struct plan_patch *patch,
                           bool leads_to_stub)
{
    const size_t field = offsetof(struct plan_patch, replacement) + patch->size - sizeof(uint32_t);

    if (leads_to_stub)
        buffer_relocate(&writer->patches, buffer_size(&writer->patches) + (uint32_t)field,
                        PLAN_TO_STUB);
    buffer_put(&writer->patches, patch, sizeof *patch);
    extend_reach(writer, patch->address, patch->size);
}

static uint32_t count_patches(const struct plan_writer *writer)
{
    return buffer_size(&writer->patches) / (uint32_t)sizeof(struct plan_patch);
}

void plan_writer_add_function(struct plan_writer *writer, uint32_t address,
                              struct code_range interdependent, bool has_detour)
{
    struct plan_function function = {address, .has_detour = has_detour,
                                     .interdependent = interdependent};

    if (writer->functions->len > 0) {
        const struct plan_function *last =
            &g_array_index(writer->functions, struct plan_function, writer->functions->len - 1);
        function.first_patch = last->first_patch + last->patch_count;
    }
    function.patch_count = count_patches(writer) - function.first_patch;
    g_array_append_val(writer->functions, function);
}

/* Returns the offset at which it now lies. */
static uint32_t append_piece(struct plan_buffer *plan, const struct plan_buffer *piece)
{
    const uint32_t offset = buffer_size(plan);
    const guint first = plan->relocations->len;

    buffer_put(plan, piece->bytes->str, piece->bytes->len);
    g_array_append_vals(plan->relocations, piece->relocations->data, piece->relocations->len);
    for (guint i = first; i < plan->relocations->len; i++)
        g_array_index(plan->relocations, uint32_t, i) += offset << PLAN_KIND_BITS;
    return offset;
}

static struct plan_table append_array(struct plan_buffer *plan, GArray *array)
{
    const struct plan_table table = {buffer_size(plan), array->len};

    buffer_put(plan, array->data, (size_t)array->len * g_array_get_element_size(array));
    return table;
}

/* A debugger takes the addresses of such a file as they are, so they are relocated too. */
static void describe_as_elf(struct plan_buffer *plan, struct plan_header *header, uint16_t machine,
                            uint32_t frames)
{
    const uint32_t stub_bytes = frames - STUBS_OFFSET;

    header->elf = (Elf64_Ehdr){
        {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        ET_EXEC,
        machine,
        EV_CURRENT,
        .e_shoff = offsetof(struct plan_header, sections),
        .e_ehsize = sizeof header->elf,
        .e_shentsize = sizeof *header->sections,
        .e_shnum = PLAN_SECTIONS,
        .e_shstrndx = SECTION_NAMES,
    };
    header->sections[SECTION_STUBS] =
        (Elf64_Shdr){NAME(stubs),  SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR,
                     STUBS_OFFSET, STUBS_OFFSET, stub_bytes};
    header->sections[SECTION_FRAMES] = (Elf64_Shdr){
        NAME(frames), SHT_PROGBITS, SHF_ALLOC, frames, frames, header->frame_index - frames};
    header->sections[SECTION_SYMBOLS] = (Elf64_Shdr){
        NAME(symbols),
        SHT_SYMTAB,
        .sh_offset = offsetof(struct plan_header, symbols),
        .sh_size = sizeof header->symbols,
        .sh_link = SECTION_NAMES,
        .sh_info = PLAN_SYMBOLS, /* all are local */
        .sh_entsize = sizeof *header->symbols,
    };
    header->sections[SECTION_NAMES] =
        (Elf64_Shdr){NAME(names), SHT_STRTAB, .sh_offset = offsetof(struct plan_header, names),
                     .sh_size = sizeof NAMES};
    header->symbols[1] = (Elf64_Sym){NAME(symbol), ELF64_ST_INFO(STB_LOCAL, STT_FUNC),
                                     STV_DEFAULT,  SECTION_STUBS,
                                     STUBS_OFFSET, stub_bytes};
    memcpy(header->names, &NAMES, sizeof NAMES);
    buffer_relocate(plan, offsetof(struct plan_header, sections[SECTION_STUBS].sh_addr),
                    PLAN_STUB_ADDRESS);
    buffer_relocate(plan, offsetof(struct plan_header, sections[SECTION_FRAMES].sh_addr),
                    PLAN_STUB_ADDRESS);
    buffer_relocate(plan, offsetof(struct plan_header, symbols[1].st_value), PLAN_STUB_ADDRESS);
}

static int compare_functions(const void *left, const void *right)
{
    const struct plan_function *a = left, *b = right;

    return (a->address > b->address) - (a->address < b->address);
}

GBytes *plan_writer_finish(struct plan_writer *writer, uint16_t machine)
{
    struct plan_buffer *plan = &writer->stubs, index = buffer_new();
    struct plan_header header = {.reach = writer->reach};

    buffer_align(plan, sizeof(uint64_t));
    const uint32_t hop_index = stub_frames_finish(&writer->frames, buffer_size(plan), &index);
    const uint32_t frames = append_piece(plan, &writer->frames.section);
    header.frame_index = append_piece(plan, &index);
    header.hop_index = header.frame_index + hop_index;
    buffer_free(&index);
    describe_as_elf(plan, &header, machine, frames);
    g_array_sort(writer->functions, compare_functions);
    header.functions = append_array(plan, writer->functions);
    header.patches =
        (struct plan_table){append_piece(plan, &writer->patches), count_patches(writer)};
    header.relocations = append_array(plan, plan->relocations);
    if (plan->bytes->len > MAX_PLAN_BYTES)
        return NULL;
    memcpy(buffer_at(plan, 0), &header, sizeof header);
    GBytes *bytes = g_string_free_to_bytes(plan->bytes);
    plan->bytes = g_string_new(NULL);
    return bytes;
}
