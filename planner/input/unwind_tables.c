#include "planner/input/unwind_tables.h"

#include <dwarf.h>

#include "planner/input/frame_rows.h"

enum { FORMAT_MASK = 0x0f, BASE_MASK = 0x70 };

/* A CIE is read again for each of its FDEs. Those of compilers have some 30 bytes. */
enum { MAX_CIE_BYTES = 256 };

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
    Dwarf_CIE cie;
};

static struct encodings read_encodings(const struct frame_section *section, Dwarf_Off offset)
{
    struct encodings found = {offset, false, DW_EH_PE_absptr, DW_EH_PE_omit};
    Dwarf_CFI_Entry entry;
    Dwarf_Off next;
    struct byte_cursor length = bytes_from(bytes_of(section->data), offset);

    if (bytes_fixed(&length, sizeof(uint32_t)) > MAX_CIE_BYTES ||
        dwarf_next_cfi(section->identification, section->data, true, offset, &next, &entry) != 0 ||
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
    found.cie = entry.cie;
    found.is_known = !reader.is_bad;
    return found;
}

/* Code whose description cannot all be read becomes no part, and so is never patched. */
static void read_part(struct frame_section *section, const Dwarf_FDE *description,
                      const struct encodings *encodings)
{
    struct table_reader reader = reader_within(section, description->start, description->end);
    struct range range;

    range.start = read_pointer(&reader, encodings->code);
    range.size = read_number(&reader, encodings->code & FORMAT_MASK);
    const uint64_t augmentation = bytes_leb128(&reader.bytes, false);
    const struct byte_cursor instructions = bytes_from(reader.bytes, augmentation);
    const uint64_t exceptions = augmentation > 0 && encodings->exceptions != DW_EH_PE_omit
                                    ? read_pointer(&reader, encodings->exceptions)
                                    : 0;
    const struct loaded_section *code = ranges_find(section->module->sections, range.start);

    if (reader.is_bad || !code || !code->is_code || range.size == 0 ||
        range.size > code->range.start + code->range.size - range.start ||
        (exceptions && !read_landing_pads(section, (uint32_t)range.start, exceptions)))
        return;
    struct described_part part = {range};
    frame_rows_read(section->module, &part, &encodings->cie, instructions);
    g_array_append_val(section->module->parts, part);
}

/* Folded functions leave equal parts, which count as one. Others that overlap are all dropped. */
static void drop_overlapping(GArray *parts)
{
    struct described_part *all = (struct described_part *)parts->data;
    uint64_t reached = 0;
    guint kept = 0;

    for (guint i = 0; i < parts->len; i++) {
        const struct range part = all[i].range;
        const struct range next =
            i + 1 < parts->len ? all[i + 1].range : (struct range){UINT64_MAX};
        if (next.start == part.start && next.size == part.size)
            continue;
        if (part.start >= reached && next.start >= part.start + part.size)
            all[kept++] = all[i];
        reached = MAX(reached, part.start + part.size);
    }
    g_array_set_size(parts, kept);
}

bool unwind_tables_read(struct module_code *module, const struct elf_image *image)
{
    Elf_Scn *source = elf_image_section(image, ".eh_frame");
    struct frame_section section = {module, (const unsigned char *)elf_getident(image->elf, NULL),
                                    source ? elf_rawdata(source, NULL) : NULL,
                                    .call_sites_left = module->code_bytes};
    struct encodings encodings = {.offset = (Dwarf_Off)-1};
    Dwarf_CFI_Entry entry;
    GElf_Shdr header;

    if (!section.data || !section.data->d_buf || !gelf_getshdr(source, &header))
        return false;
    section.address = header.sh_addr;
    for (Dwarf_Off offset = 0, next;
         dwarf_next_cfi(section.identification, section.data, true, offset, &next, &entry) == 0;
         offset = next) {
        if (dwarf_cfi_cie_p(&entry))
            continue;
        if (encodings.offset != entry.fde.CIE_pointer)
            encodings = read_encodings(&section, entry.fde.CIE_pointer);
        if (encodings.is_known)
            read_part(&section, &entry.fde, &encodings);
    }
    ranges_sort(module->parts);
    drop_overlapping(module->parts);
    return true;
}
