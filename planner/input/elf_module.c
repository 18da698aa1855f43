#include "planner/input/elf_module.h"

#include <string.h>

#include "planner/input/unwind_tables.h"
#include "symbolizer/plt.h"

#define INSPECTS_CODE " inspects the addresses at which its code runs"
#define CUT_SHORT "its file is cut short"

/* The analysis takes memory for these too. */
enum { MAX_BYTES_BETWEEN_CODE = 128 << 20 };

static bool is_linkers_code(const char *name)
{
    return g_str_has_prefix(name, ".plt") || strcmp(name, ".iplt") == 0 ||
           strcmp(name, ".init") == 0 || strcmp(name, ".fini") == 0;
}

/* Returns NULL, or what is wrong. Sections that share their bytes would make a small file take any
 * amount of time and memory. */
static const char *check_extents(const struct elf_image *image, const GElf_Ehdr *file_header)
{
    const uint64_t file_size = (uint64_t)image->status.st_size;
    uint64_t total = 0;
    GElf_Shdr header;

    if (file_header->e_shoff > file_size ||
        file_header->e_shnum * sizeof header > file_size - file_header->e_shoff)
        return CUT_SHORT;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
        if (!gelf_getshdr(section, &header) || header.sh_type == SHT_NOBITS)
            continue;
        if (header.sh_offset > file_size || header.sh_size > file_size - header.sh_offset)
            return CUT_SHORT;
        if ((total += header.sh_size) > file_size)
            return "the sections of its file overlap";
    }
    return NULL;
}

static void read_sections(struct module_code *module, const struct elf_image *image)
{
    GArray *sections = module->sections;
    GElf_Shdr header;
    uint64_t reached = 0;
    guint kept = 0;

    for (Elf_Scn *source = NULL; (source = elf_nextscn(image->elf, source));) {
        if (!gelf_getshdr(source, &header) || !(header.sh_flags & SHF_ALLOC) ||
            header.sh_type == SHT_NOBITS || header.sh_addr + header.sh_size <= header.sh_addr)
            continue;
        const bool is_code = (header.sh_flags & (SHF_EXECINSTR | SHF_WRITE)) == SHF_EXECINSTR &&
                             !is_linkers_code(elf_image_section_name(image, source));
        g_array_append_vals(
            sections,
            &(struct loaded_section){{header.sh_addr, header.sh_size}, is_code, NULL, source}, 1);
    }
    ranges_sort(sections);
    for (guint i = 0; i < sections->len; i++) {
        const struct loaded_section section = g_array_index(sections, struct loaded_section, i);
        if (section.range.start < reached)
            continue;
        g_array_index(sections, struct loaded_section, kept++) = section;
        reached = section.range.start + section.range.size;
    }
    g_array_set_size(sections, kept);
}

/* Returns NULL, or why it cannot be done. */
static const char *read_code(struct module_code *module)
{
    for (guint i = 0; i < module->sections->len; i++) {
        struct loaded_section *section = &g_array_index(module->sections, struct loaded_section, i);
        const uint64_t end = section->range.start + section->range.size;
        if (!section->is_code)
            continue;
        if (end > INT32_MAX)
            return "its code lies above the first 2 GiB of its addresses";
        if (module->end == 0)
            module->start = (uint32_t)section->range.start;
        module->end = (uint32_t)end;
        if (module->end - module->start > MAX_CODE_BYTES)
            return "it has more than 1 GiB of code";
        module->code_bytes += (uint32_t)section->range.size;
        if (module->end - module->start - module->code_bytes > MAX_BYTES_BETWEEN_CODE)
            return "its sections of code lie too far apart";
        module_code_at(module, section->range.start);
        if (!section->bytes)
            return "its code cannot be read";
    }
    return NULL;
}

static void add_if_code(const struct module_code *module, GArray *addresses, uint64_t address)
{
    if (module_code_has(module, address))
        g_array_append_vals(addresses, &(uint32_t){(uint32_t)address}, 1);
}

struct pointer_search {
    struct module_code *module;
    const struct elf_image *image;
    GHashTable *hook_slots;
    struct range sequences; /* the section that describes restartable sequences */
};

static void add_pointer(const struct pointer_search *search, uint64_t place, uint64_t address)
{
    struct module_code *module = search->module;

    add_if_code(module,
                place - search->sequences.start < search->sequences.size ? module->restartable
                                                                         : module->pointers,
                address);
}

/* Any aligned word may be a pointer. This also finds those that packed relocations adjust. */
static void search_words(const struct pointer_search *search, uint64_t address)
{
    uint64_t word;

    address += -address % sizeof word;
    for (struct byte_cursor bytes = module_code_at(search->module, address);
         bytes_left(&bytes) >= sizeof word; bytes.next += sizeof word, address += sizeof word) {
        memcpy(&word, bytes.next, sizeof word);
        if (module_code_has(search->module, word))
            add_pointer(search, address, word);
    }
}

static bool is_hook(Elf *elf, const GElf_Shdr *symbols, const GElf_Sym *symbol)
{
    const char *name = elf_strptr(elf, symbols->sh_link, symbol->st_name);

    return name && g_str_has_prefix(name, "__cyg_profile_func_");
}

static void search_relocations(const struct pointer_search *search, Elf_Data *relocations,
                               Elf_Scn *symbol_section)
{
    Elf_Data *symbols = elf_getdata(symbol_section, NULL);
    GElf_Rela relocation;
    GElf_Shdr header;
    GElf_Sym symbol;

    for (int i = 0; gelf_getrela(relocations, i, &relocation); i++) {
        const int index = (int)GELF_R_SYM(relocation.r_info);
        if (index == 0) {
            add_pointer(search, relocation.r_offset, (uint64_t)relocation.r_addend);
        } else if (gelf_getsym(symbols, index, &symbol) && gelf_getshdr(symbol_section, &header)) {
            add_pointer(search, relocation.r_offset,
                        symbol.st_value + (uint64_t)relocation.r_addend);
            if (is_hook(search->image->elf, &header, &symbol)) {
                g_hash_table_add(search->hook_slots, GSIZE_TO_POINTER(relocation.r_offset));
                g_array_append_val(search->module->hooks, relocation.r_offset);
            }
        }
    }
}

static void search_exports(struct module_code *module, Elf_Data *symbols)
{
    GElf_Sym symbol;

    for (int i = 0; gelf_getsym(symbols, i, &symbol); i++)
        add_if_code(module, module->pointers, symbol.st_value);
}

/* A position-independent module can hold addresses only where the loader can write them. */
static void find_pointers(struct module_code *module, const struct elf_image *image)
{
    g_autoptr(GHashTable) hook_slots = g_hash_table_new(NULL, NULL);
    struct pointer_search search = {module, image, hook_slots};
    Elf_Scn *sequences = elf_image_section(image, "__rseq_cs");
    GElf_Shdr header;

    if (sequences && gelf_getshdr(sequences, &header))
        search.sequences = (struct range){header.sh_addr, header.sh_size};
    for (guint i = 0; i < module->sections->len; i++) {
        Elf_Scn *source = g_array_index(module->sections, struct loaded_section, i).source;
        if (!gelf_getshdr(source, &header) || header.sh_flags & SHF_EXECINSTR)
            continue;
        if (header.sh_type == SHT_RELA)
            search_relocations(&search, elf_getdata(source, NULL),
                               elf_getscn(image->elf, header.sh_link));
        else if (header.sh_type == SHT_DYNSYM)
            search_exports(module, elf_getdata(source, NULL));
        else if (header.sh_flags & SHF_WRITE ||
                 (module->is_fixed &&
                  !g_str_has_prefix(elf_image_section_name(image, source), ".eh_frame")))
            search_words(&search, header.sh_addr);
    }
    if (module->hooks->len > 0)
        plt_find_entries(image, hook_slots, module->hooks);
    ranges_sort(module->hooks);
}

/* Each note starts with the address of its probe. */
static void find_probes(struct module_code *module, const struct elf_image *image)
{
    Elf_Scn *section = elf_image_section(image, ".note.stapsdt");
    Elf_Data *notes = section ? elf_getdata(section, NULL) : NULL;
    uint64_t address;
    GElf_Nhdr note;

    for (size_t next = 0, name, body;
         notes && (next = gelf_getnote(notes, next, &note, &name, &body));) {
        if (note.n_descsz < sizeof address)
            continue;
        memcpy(&address, (const char *)notes->d_buf + body, sizeof address);
        add_if_code(module, module->probes, address);
    }
}

static const char *dynamic_objection(const struct elf_image *image)
{
    Elf_Scn *section = elf_image_section_of_type(image, SHT_DYNAMIC);
    Elf_Data *entries = section ? elf_getdata(section, NULL) : NULL;
    GElf_Shdr header;
    GElf_Dyn entry;

    for (int i = 0; entries && gelf_getdyn(entries, i, &entry) && entry.d_tag != DT_NULL; i++) {
        if (entry.d_tag == DT_TEXTREL || (entry.d_tag == DT_FLAGS && entry.d_un.d_val & DF_TEXTREL))
            return "the loader changes its code, by text relocations";
        if (entry.d_tag == DT_SONAME && gelf_getshdr(section, &header) &&
            g_strcmp0(elf_strptr(image->elf, header.sh_link, entry.d_un.d_val), "libjvm.so") == 0)
            return "Java's virtual machine" INSPECTS_CODE;
    }
    return NULL;
}

/* Returns NULL, or why the module must be left alone. */
static const char *read_module(struct module_code *module, const struct elf_image *image)
{
    const char *objection;

    if (elf_image_section(image, ".go.buildinfo") || elf_image_section(image, ".note.go.buildid") ||
        elf_image_section(image, ".gopclntab"))
        return "Go's runtime" INSPECTS_CODE;
    read_sections(module, image);
    if (module->sections->len == 0)
        return "its file has no section headers";
    if ((objection = dynamic_objection(image)) || (objection = read_code(module)))
        return objection;
    if (module->end > 0 && !unwind_tables_read(module, image))
        return "it has no unwind tables";
    find_pointers(module, image);
    find_probes(module, image);
    return NULL;
}

struct module_code *elf_module_read(const struct elf_image *image, GError **error)
{
    GElf_Ehdr header;

    if (!gelf_getehdr(image->elf, &header) || header.e_ident[EI_CLASS] != ELFCLASS64 ||
        header.e_ident[EI_DATA] != ELFDATA2LSB)
        return unreadable(error, "it is no 64-bit, little-endian ELF file");
    struct module_code *module = module_code_new(header.e_machine);
    module->is_fixed = header.e_type == ET_EXEC;
    module->entry_point = header.e_entry;
    const char *objection = check_extents(image, &header);
    if (!objection && !(objection = read_module(module, image)))
        return module;
    module_code_free(module);
    return unreadable(error, "%s", objection);
}
