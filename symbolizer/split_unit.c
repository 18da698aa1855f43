#include "symbolizer/split_unit.h"

#include <dwarf.h>
#include <string.h>

#include "symbolizer/elf_image.h"

const char *const SPLIT_SECTION_NAMES[SPLIT_SECTIONS] = {
    ".debug_info.dwo",        ".debug_abbrev.dwo",   ".debug_str.dwo",
    ".debug_str_offsets.dwo", ".debug_rnglists.dwo",
};

/* libdw takes its sections only from an ELF file. This one has just their names. */
struct section_holder {
    Elf64_Ehdr header;
    Elf64_Shdr sections[1 + SPLIT_SECTIONS + 1]; /* with the null section, and that of the names */
    char names[128];
};

struct split_unit {
    struct section_holder holder;
    Elf *elf;
    Dwarf *dwarf;
    Dwarf_Die root;
    Dwarf_Half version;
    uint8_t address_size, offset_size;
    const uint8_t *entries_end;
    struct byte_cursor addresses, lists;
    uint64_t lists_base; /* where the unit's part of `lists` starts, after any header */
    Dwarf_Addr base_address;
};

static void fill_holder(struct section_holder *holder)
{
    const uint16_t count = G_N_ELEMENTS(holder->sections);
    holder->header = (Elf64_Ehdr){
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_REL,
        .e_version = EV_CURRENT,
        .e_shoff = offsetof(struct section_holder, sections),
        .e_ehsize = sizeof holder->header,
        .e_shentsize = sizeof *holder->sections,
        .e_shnum = count,
        .e_shstrndx = count - 1,
    };
    char *name = holder->names + 1;
    for (int i = 0; i < SPLIT_SECTIONS; i++) {
        holder->sections[1 + i] = (Elf64_Shdr){
            .sh_name = (uint32_t)(name - holder->names), .sh_type = SHT_PROGBITS, .sh_size = 1};
        name = g_stpcpy(name, SPLIT_SECTION_NAMES[i]) + 1;
    }
    holder->sections[count - 1] = (Elf64_Shdr){.sh_type = SHT_STRTAB,
                                               .sh_offset = offsetof(struct section_holder, names),
                                               .sh_size = sizeof holder->names};
}

static bool find_root(struct split_unit *unit, uint64_t wanted)
{
    for (Dwarf_CU *cu = NULL; dwarf_get_units(unit->dwarf, cu, &cu, NULL, NULL, NULL, NULL) == 0;) {
        uint64_t id;
        if (dwarf_cu_info(cu, &unit->version, NULL, &unit->root, NULL, &id, &unit->address_size,
                          &unit->offset_size) == 0 &&
            unit->root.addr && id == wanted)
            return true;
    }
    return false;
}

/* Returns the skeleton's offset into a section, from DWARF 5's attribute or from GNU's. */
static uint64_t base_of(Dwarf_Die *skeleton, unsigned standard, unsigned gnu)
{
    Dwarf_Attribute attribute;
    Dwarf_Word base;
    const bool has_one =
        dwarf_attr(skeleton, standard, &attribute) || dwarf_attr(skeleton, gnu, &attribute);
    return has_one && dwarf_formudata(&attribute, &base) == 0 ? base : 0;
}

static void join(struct split_unit *unit, struct skeleton *skeleton, struct byte_cursor own_lists)
{
    Dwarf_Die *die = &skeleton->die;
    unit->addresses =
        bytes_from(skeleton->addr, base_of(die, DW_AT_addr_base, DW_AT_GNU_addr_base));
    if (dwarf_lowpc(die, &unit->base_address) != 0)
        unit->base_address = 0;
    if (bytes_left(&own_lists)) {
        unit->lists = own_lists;
        unit->lists_base = unit->offset_size == 8 ? 20 : 12;
    } else {
        unit->lists = unit->version < 5 ? skeleton->ranges : skeleton->rnglists;
        unit->lists_base = base_of(die, DW_AT_rnglists_base, DW_AT_GNU_ranges_base);
    }
}

struct split_unit *split_unit_open(struct skeleton *skeleton,
                                   const struct byte_cursor sections[static SPLIT_SECTIONS])
{
    struct split_unit *unit = g_new0(struct split_unit, 1);
    fill_holder(&unit->holder);
    unit->elf = elf_memory((char *)&unit->holder, sizeof unit->holder);
    for (size_t i = 0; i < SPLIT_SECTIONS; i++)
        elf_section_replace(elf_getscn(unit->elf, 1 + i), sections[i].next,
                            bytes_left(&sections[i]));
    unit->dwarf = dwarf_begin_elf(unit->elf, DWARF_C_READ, NULL);
    if (!find_root(unit, skeleton->id)) {
        split_unit_free(unit);
        return NULL;
    }
    unit->entries_end = sections[SPLIT_INFO].end;
    join(unit, skeleton, sections[SPLIT_RNGLISTS]);
    return unit;
}

void split_unit_free(struct split_unit *unit)
{
    dwarf_end(unit->dwarf);
    elf_end(unit->elf);
    g_free(unit);
}

Dwarf_Die *split_unit_root(struct split_unit *unit)
{
    return &unit->root;
}

static struct byte_cursor value_of(const struct split_unit *unit, const Dwarf_Attribute *attribute)
{
    return (struct byte_cursor){MIN(attribute->valp, unit->entries_end), unit->entries_end};
}

uint64_t split_unit_read_address(const struct split_unit *unit, struct byte_cursor *cursor)
{
    return bytes_element(unit->addresses, bytes_leb128(cursor, false), unit->address_size);
}

/* Returns 0 if the attribute is not an address. */
static uint64_t address_in(const struct split_unit *unit, const Dwarf_Attribute *attribute)
{
    struct byte_cursor value = value_of(unit, attribute);
    const unsigned form = attribute->form;
    if (form == DW_FORM_addrx || form == DW_FORM_GNU_addr_index)
        return split_unit_read_address(unit, &value);
    if (form >= DW_FORM_addrx1 && form <= DW_FORM_addrx4)
        return bytes_element(unit->addresses, bytes_fixed(&value, 1 + form - DW_FORM_addrx1),
                             unit->address_size);
    return 0;
}

static void add_range(GArray *ranges, uint64_t start, uint64_t end)
{
    if (start < end)
        g_array_append_vals(ranges, &(struct range){start, end - start}, 1);
}

static void read_dwarf4_list(const struct split_unit *unit, struct byte_cursor list, GArray *ranges)
{
    const uint64_t selects_base = unit->address_size == 8 ? UINT64_MAX : UINT32_MAX;
    for (uint64_t base = unit->base_address;;) {
        const uint64_t start = bytes_fixed(&list, unit->address_size);
        const uint64_t end = bytes_fixed(&list, unit->address_size);
        if (start == 0 && end == 0)
            return;
        if (start == selects_base)
            base = end;
        else
            add_range(ranges, base + start, base + end);
    }
}

static void read_dwarf5_list(const struct split_unit *unit, struct byte_cursor list, GArray *ranges)
{
    for (uint64_t base = unit->base_address, start;;) {
        switch (bytes_fixed(&list, 1)) {
        case DW_RLE_base_addressx:
            base = split_unit_read_address(unit, &list);
            break;
        case DW_RLE_base_address:
            base = bytes_fixed(&list, unit->address_size);
            break;
        case DW_RLE_startx_endx:
            start = split_unit_read_address(unit, &list);
            add_range(ranges, start, split_unit_read_address(unit, &list));
            break;
        case DW_RLE_startx_length:
            start = split_unit_read_address(unit, &list);
            add_range(ranges, start, start + bytes_leb128(&list, false));
            break;
        case DW_RLE_offset_pair:
            start = base + bytes_leb128(&list, false);
            add_range(ranges, start, base + bytes_leb128(&list, false));
            break;
        case DW_RLE_start_end:
            start = bytes_fixed(&list, unit->address_size);
            add_range(ranges, start, bytes_fixed(&list, unit->address_size));
            break;
        case DW_RLE_start_length:
            start = bytes_fixed(&list, unit->address_size);
            add_range(ranges, start, start + bytes_leb128(&list, false));
            break;
        default:
            return;
        }
    }
}

static void read_list(const struct split_unit *unit, const Dwarf_Attribute *attribute,
                      GArray *ranges)
{
    struct byte_cursor value = value_of(unit, attribute);
    const struct byte_cursor own = bytes_from(unit->lists, unit->lists_base);
    if (attribute->form == DW_FORM_rnglistx) {
        const uint64_t offset = bytes_element(own, bytes_leb128(&value, false), unit->offset_size);
        read_dwarf5_list(unit, bytes_from(own, offset), ranges);
    } else if (unit->version < 5) {
        read_dwarf4_list(unit, bytes_from(own, bytes_fixed(&value, unit->offset_size)), ranges);
    } else {
        read_dwarf5_list(unit, bytes_from(unit->lists, bytes_fixed(&value, unit->offset_size)),
                         ranges);
    }
}

void split_unit_ranges(const struct split_unit *unit, Dwarf_Die *die, GArray *ranges)
{
    Dwarf_Attribute list, low, high;
    Dwarf_Word size;
    if (dwarf_attr(die, DW_AT_ranges, &list)) {
        read_list(unit, &list, ranges);
    } else if (dwarf_attr(die, DW_AT_low_pc, &low) && dwarf_attr(die, DW_AT_high_pc, &high)) {
        const uint64_t start = address_in(unit, &low), end = address_in(unit, &high);
        if (end)
            add_range(ranges, start, end);
        else if (dwarf_formudata(&high, &size) == 0)
            add_range(ranges, start, start + size);
    }
}
