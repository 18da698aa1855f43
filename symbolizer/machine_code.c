#include "symbolizer/machine_code.h"

#include <dwarf.h>
#include <string.h>
#include <unistd.h>

#include "symbolizer/modules.h"

struct machine_code {
    struct elf_image *image;
    GArray *segments; /* of GElf_Phdr */
    GArray *parts;
    GElf_Phdr index_header;
};

/* The layout of .eh_frame_hdr, in the one encoding that linkers write. The entries are offsets from
 * the header's address. */
struct frame_index {
    uint8_t version, pointer_encoding, count_encoding, entry_encoding;
    int32_t frames;
    uint32_t count;
    struct {
        int32_t start, description;
    } entries[];
};

static const GElf_Phdr *segment_at(const struct machine_code *code, uint64_t address)
{
    for (guint i = 0; i < code->segments->len; i++) {
        const GElf_Phdr *segment = &g_array_index(code->segments, GElf_Phdr, i);
        if (address - segment->p_vaddr < segment->p_filesz)
            return segment;
    }
    return NULL;
}

size_t machine_code_read(const struct machine_code *code, uint64_t address, void *bytes,
                         size_t size)
{
    const GElf_Phdr *segment = segment_at(code, address);

    if (!segment)
        return 0;
    const uint64_t offset = address - segment->p_vaddr;
    const ssize_t got = pread(code->image->fd, bytes, MIN(size, segment->p_filesz - offset),
                              (off_t)(segment->p_offset + offset));
    return got < 0 || elf_image_changed(code->image) ? 0 : (size_t)got;
}

/* The index gives no end for its last function, so read the size from its frame description entry
 * (FDE). That has four words: its length, its CIE, the first address and the size. */
static uint64_t size_of_last(const struct machine_code *code, uint64_t description)
{
    uint32_t fields[4];

    return machine_code_read(code, description, fields, sizeof fields) == sizeof fields ? fields[3]
                                                                                        : 0;
}

/* Returns NULL if the module has no index that can be read. */
static struct frame_index *read_index(const struct machine_code *code)
{
    const GElf_Phdr *header = &code->index_header;
    const size_t size = MIN(header->p_filesz, (uint64_t)code->image->status.st_size);
    g_autofree struct frame_index *index = g_malloc0(size + sizeof *index);

    if (machine_code_read(code, header->p_vaddr, index, size) != size || size < sizeof *index ||
        index->version != 1 || index->pointer_encoding != (DW_EH_PE_pcrel | DW_EH_PE_sdata4) ||
        index->count_encoding != DW_EH_PE_udata4 ||
        index->entry_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4) ||
        index->count > (size - sizeof *index) / sizeof *index->entries)
        return NULL;
    return g_steal_pointer(&index);
}

static void read_parts(struct machine_code *code)
{
    const GElf_Phdr *header = &code->index_header;
    g_autofree struct frame_index *index = read_index(code);

    for (uint32_t i = 0; index && i < index->count; i++) {
        const int64_t start = index->entries[i].start;
        const struct range part = {
            .start = header->p_vaddr + (uint64_t)start,
            .size =
                i + 1 < index->count
                    ? (uint64_t)MAX(index->entries[i + 1].start - start, 0)
                    : size_of_last(code, header->p_vaddr + (uint64_t)index->entries[i].description),
        };
        if (part.size > 0)
            g_array_append_val(code->parts, part);
    }
}

struct machine_code *machine_code_open(struct symbol_file *file)
{
    struct elf_image *image = symbol_file_open(file);
    GElf_Phdr header;

    if (!image)
        return NULL;
    struct machine_code *code = g_new(struct machine_code, 1);
    *code = (struct machine_code){image, g_array_new(false, false, sizeof header),
                                  g_array_new(false, false, sizeof(struct range))};
    for (int i = 0; gelf_getphdr(image->elf, i, &header); i++) {
        if (header.p_type == PT_LOAD)
            g_array_append_val(code->segments, header);
        else if (header.p_type == PT_GNU_EH_FRAME)
            code->index_header = header;
    }
    read_parts(code);
    return code;
}

void machine_code_free(struct machine_code *code)
{
    g_array_unref(code->parts);
    g_array_unref(code->segments);
    elf_image_free(code->image);
    g_free(code);
}

GArray *machine_code_parts(const struct machine_code *code)
{
    return code->parts;
}

void machine_code_find_entries(const struct machine_code *code, GArray *entries)
{
    g_autofree struct frame_index *index = read_index(code);
    int64_t first = INT32_MAX, last = INT32_MIN;
    uint32_t fields[4]; /* as in size_of_last */

    if (!index || index->count == 0)
        return;
    for (uint32_t i = 0; i < index->count; i++) {
        first = MIN(first, index->entries[i].description);
        last = MAX(last, index->entries[i].description);
    }
    const uint64_t base = code->index_header.p_vaddr;
    const size_t size = (size_t)(last - first) + sizeof fields;
    g_autofree char *table = size <= (uint64_t)code->image->status.st_size ? g_malloc(size) : NULL;
    if (!table || machine_code_read(code, base + (uint64_t)first, table, size) != size)
        return;
    for (uint32_t i = 0; i < index->count; i++) {
        memcpy(fields, table + (index->entries[i].description - first), sizeof fields);
        const struct range entry = {base + (uint64_t)index->entries[i].start, fields[3]};
        if (entry.size > 0)
            g_array_append_val(entries, entry);
    }
}

static void add_slots(Elf *elf, Elf_Scn *relocations, Elf_Scn *symbols, GHashTable *slots)
{
    Elf_Data *data = elf_getdata(relocations, NULL);
    GElf_Shdr header;
    GElf_Rela relocation;
    GElf_Sym symbol;

    for (int i = 0; data && gelf_getrela(data, i, &relocation); i++) {
        const uint64_t type = GELF_R_TYPE(relocation.r_info);
        if ((type != R_X86_64_JUMP_SLOT && type != R_X86_64_GLOB_DAT) ||
            !gelf_getshdr(symbols, &header) ||
            !gelf_getsym(elf_getdata(symbols, NULL), (int)GELF_R_SYM(relocation.r_info), &symbol) ||
            GELF_ST_TYPE(symbol.st_info) == STT_OBJECT)
            continue;
        char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
        if (name)
            g_hash_table_insert(slots, GSIZE_TO_POINTER(relocation.r_offset), name);
    }
}

GHashTable *machine_code_slots(const struct machine_code *code)
{
    Elf *elf = code->image->elf;
    Elf_Scn *symbols = elf_image_section_of_type(code->image, SHT_DYNSYM);
    GHashTable *slots = g_hash_table_new(NULL, NULL);
    GElf_Shdr header;

    for (Elf_Scn *section = NULL; symbols && (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_type == SHT_RELA &&
            header.sh_link == elf_ndxscn(symbols))
            add_slots(elf, section, symbols, slots);
    return slots;
}

void machine_code_find_slots(const struct machine_code *code, const char *symbol, GArray *slots)
{
    g_autoptr(GHashTable) all = machine_code_slots(code);
    GHashTableIter next;
    void *slot, *name;

    for (g_hash_table_iter_init(&next, all); g_hash_table_iter_next(&next, &slot, &name);)
        if (strcmp(name, symbol) == 0)
            g_array_append_vals(slots, &(uint64_t){GPOINTER_TO_SIZE(slot)}, 1);
}
