#include "planner/input/unwind_tables.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdlib.h>

enum { FORMAT_MASK = 0x0f, BASE_MASK = 0x70 };

/* A cursor that knows the address of its bytes. `is_bad` stays set after any failure. */
struct table_reader {
    struct byte_cursor bytes;
    uint64_t end_address;
    bool is_bad;
};

static struct table_reader reader_at(const struct module_code *module, uint64_t address)
{
    const struct byte_cursor bytes = module_code_at(module, address);

    return (struct table_reader){bytes, address + bytes_left(&bytes), bytes_left(&bytes) == 0};
}

static uint64_t read_number(struct table_reader *reader, uint8_t format)
{
    switch (format) {
    case DW_EH_PE_uleb128:
    case DW_EH_PE_sleb128:
        return bytes_leb128(&reader->bytes, format == DW_EH_PE_sleb128);
    case DW_EH_PE_udata2:
        return bytes_fixed(&reader->bytes, 2);
    case DW_EH_PE_udata4:
        return bytes_fixed(&reader->bytes, 4);
    case DW_EH_PE_sdata2:
        return (uint64_t)(int16_t)bytes_fixed(&reader->bytes, 2);
    case DW_EH_PE_sdata4:
        return (uint64_t)(int32_t)bytes_fixed(&reader->bytes, 4);
    case DW_EH_PE_absptr:
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
        return bytes_fixed(&reader->bytes, 8);
    default:
        reader->is_bad = true;
        return 0;
    }
}

/* Zero stands for no pointer, in every encoding. */
static uint64_t read_pointer(struct table_reader *reader, uint8_t encoding)
{
    const uint64_t here = reader->end_address - bytes_left(&reader->bytes);
    const uint64_t value = read_number(reader, encoding & FORMAT_MASK);

    if ((encoding & BASE_MASK) == DW_EH_PE_pcrel)
        return value ? here + value : 0;
    reader->is_bad |= (encoding & BASE_MASK) != DW_EH_PE_absptr;
    return value;
}

static uint8_t read_encoding(struct table_reader *reader)
{
    return (uint8_t)bytes_fixed(&reader->bytes, 1);
}

struct frame_section {
    struct module_code *module;
    const unsigned char *identification;
    Elf_Data *data;
    uint64_t address;
    uint64_t call_sites_left; /* bounds the work, where many functions name one large table */
};

static struct table_reader reader_within(const struct frame_section *section, const uint8_t *start,
                                         const uint8_t *end)
{
    return (struct table_reader){
        {start, end}, section->address + (uint64_t)(end - (const uint8_t *)section->data->d_buf)};
}

/* Returns false unless the whole table could be read. */
static bool read_landing_pads(struct frame_section *section, uint32_t part, uint64_t table)
{
    struct table_reader reader = reader_at(section->module, table);
    const uint8_t base_encoding = read_encoding(&reader);
    const uint64_t base =
        base_encoding == DW_EH_PE_omit ? part : read_pointer(&reader, base_encoding);

    if (read_encoding(&reader) != DW_EH_PE_omit)
        bytes_leb128(&reader.bytes, false); /* where the types are */
    const uint8_t format = read_encoding(&reader);
    const uint64_t size = bytes_leb128(&reader.bytes, false);
    reader.is_bad |= size > bytes_left(&reader.bytes);
    reader.bytes = bytes_take(&reader.bytes, size);
    for (; bytes_left(&reader.bytes) && !reader.is_bad; section->call_sites_left--) {
        if (section->call_sites_left == 0)
            return false;
        read_number(&reader, format); /* the start of the call site */
        read_number(&reader, format); /* its size */
        const uint64_t pad = read_number(&reader, format);
        bytes_leb128(&reader.bytes, false); /* its action */
        if (pad && module_code_has(section->module, base + pad))
            g_array_append_vals(section->module->landing_pads,
                                &(struct landing_pad){part, (uint32_t)(base + pad)}, 1);
    }
    return !reader.is_bad;
}

/* What a CIE says of the FDEs that refer to it. */
struct encodings {
    Dwarf_Off offset;
    bool is_known;
    uint8_t code, exceptions;
};

static struct encodings read_encodings(const struct frame_section *section, Dwarf_Off offset)
{
    struct encodings found = {offset, false, DW_EH_PE_absptr, DW_EH_PE_omit};
    Dwarf_CFI_Entry entry;
    Dwarf_Off next;

    if (dwarf_next_cfi(section->identification, section->data, true, offset, &next, &entry) != 0 ||
        !dwarf_cfi_cie_p(&entry) || entry.cie.augmentation[0] != 'z')
        return found;
    const uint8_t *data = entry.cie.augmentation_data;
    struct table_reader reader =
        reader_within(section, data, data + entry.cie.augmentation_data_size);
    for (const char *letter = entry.cie.augmentation + 1; *letter; letter++) {
        if (*letter == 'R')
            found.code = read_encoding(&reader);
        else if (*letter == 'L')
            found.exceptions = read_encoding(&reader);
        else if (*letter == 'P')
            read_number(&reader, read_encoding(&reader) & FORMAT_MASK);
    }
    found.is_known = !reader.is_bad;
    return found;
}

/* Code whose description cannot all be read becomes no part, and so is never patched. */
static void read_part(struct frame_section *section, const Dwarf_FDE *description,
                      struct encodings encodings)
{
    struct table_reader reader = reader_within(section, description->start, description->end);
    struct range part;

    part.start = read_pointer(&reader, encodings.code);
    part.size = read_number(&reader, encodings.code & FORMAT_MASK);
    const uint64_t exceptions =
        bytes_leb128(&reader.bytes, false) > 0 && encodings.exceptions != DW_EH_PE_omit
            ? read_pointer(&reader, encodings.exceptions)
            : 0;
    const struct loaded_section *code = ranges_find(section->module->sections, part.start);

    if (!reader.is_bad && code && code->is_code && part.size > 0 &&
        part.size <= code->range.start + code->range.size - part.start &&
        (!exceptions || read_landing_pads(section, (uint32_t)part.start, exceptions)))
        g_array_append_val(section->module->parts, part);
}

/* Folded functions leave equal parts, which count as one. Others that overlap are all dropped. */
static void drop_overlapping(GArray *parts)
{
    struct range *all = (struct range *)parts->data;
    uint64_t reached = 0;
    guint kept = 0;

    for (guint i = 0; i < parts->len; i++) {
        const struct range part = all[i];
        const bool has_next = i + 1 < parts->len;
        if (has_next && all[i + 1].start == part.start && all[i + 1].size == part.size)
            continue;
        if (part.start >= reached && (!has_next || all[i + 1].start >= part.start + part.size))
            all[kept++] = part;
        reached = MAX(reached, part.start + part.size);
    }
    g_array_set_size(parts, kept);
}

static bool has_caller(Dwarf_Frame *frame)
{
    Dwarf_Op room[3], *rule;
    size_t count;

    return dwarf_frame_register(frame, dwarf_frame_info(frame, NULL, NULL, NULL), room, &rule,
                                &count) == 0 &&
           (count > 0 || !rule);
}

static int32_t frame_size(const struct module_code *module, uint32_t address)
{
    enum { X86_64_RSP = 7, AARCH64_SP = 31 };
    const bool is_x86_64 = module->machine == EM_X86_64;
    Dwarf_Frame *frame = NULL;
    Dwarf_Op *rule;
    size_t count;
    uint64_t size = UINT64_MAX;

    if (dwarf_cfi_addrframe(module->frames, address, &frame) != 0)
        return FRAME_UNKNOWN;
    if (dwarf_frame_cfa(frame, &rule, &count) == 0 && count == 1 && rule->atom == DW_OP_bregx &&
        rule->number == (is_x86_64 ? X86_64_RSP : AARCH64_SP) && has_caller(frame))
        size = rule->number2 - (is_x86_64 ? sizeof(uint64_t) : 0);
    free(frame);
    return size <= INT32_MAX ? (int32_t)size : FRAME_UNKNOWN;
}

bool unwind_tables_read(struct module_code *module, const struct elf_image *image)
{
    Elf_Scn *source = elf_image_section(image, ".eh_frame");
    struct frame_section section = {module, (const unsigned char *)elf_getident(image->elf, NULL),
                                    source ? elf_rawdata(source, NULL) : NULL,
                                    .call_sites_left = module->end - module->start};
    struct encodings encodings = {.offset = (Dwarf_Off)-1};
    Dwarf_CFI_Entry entry;
    GElf_Shdr header;

    if (!section.data || !section.data->d_buf || !gelf_getshdr(source, &header) ||
        !(module->frames = dwarf_getcfi_elf(image->elf)))
        return false;
    section.address = header.sh_addr;
    module->frame_size = frame_size;
    for (Dwarf_Off offset = 0, next;
         dwarf_next_cfi(section.identification, section.data, true, offset, &next, &entry) == 0;
         offset = next) {
        if (dwarf_cfi_cie_p(&entry))
            continue;
        if (encodings.offset != entry.fde.CIE_pointer)
            encodings = read_encodings(&section, entry.fde.CIE_pointer);
        if (encodings.is_known)
            read_part(&section, &entry.fde, encodings);
    }
    ranges_sort(module->parts);
    drop_overlapping(module->parts);
    return true;
}

void unwind_tables_close(struct module_code *module)
{
    if (module->frames)
        dwarf_cfi_end(g_steal_pointer(&module->frames));
}
