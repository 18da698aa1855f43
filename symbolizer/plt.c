#include "symbolizer/plt.h"

#include <string.h>
#include <unistd.h>

#include "symbolizer/dwarf/byte_cursor.h"

enum { MAX_RESOLVER_BYTES = 4096 };

/* Decodes a stub that is at `address`, and advances the cursor to where the next could start.
 * Returns the GOT slot that the stub jumps through, or 0 if it is no stub. */
typedef uint64_t stub_decoder(struct byte_cursor *code, uint64_t address);

static bool skip_bytes(struct byte_cursor *code, const char *bytes)
{
    const size_t size = strlen(bytes);
    const bool matches = bytes_left(code) >= size && memcmp(code->next, bytes, size) == 0;
    if (matches)
        code->next += size;
    return matches;
}

static uint64_t decode_x86_64_stub(struct byte_cursor *code, uint64_t address)
{
    struct byte_cursor stub = *code;
    const uint8_t *start = bytes_take(code, 8).next;

    skip_bytes(&stub, "\xf3\x0f\x1e\xfa"); /* endbr64 */
    if (skip_bytes(&stub, "\x41\xbb"))     /* mov $index, %r11d, which mold adds */
        bytes_take(&stub, 4);
    skip_bytes(&stub, "\xf2");          /* bnd */
    if (!skip_bytes(&stub, "\xff\x25")) /* jmp *offset(%rip) */
        return 0;
    const int32_t offset = (int32_t)bytes_fixed(&stub, 4);
    return address + (uint64_t)(stub.next - start + offset);
}

static uint64_t page_of_adrp(uint64_t adrp, uint64_t address)
{
    const uint64_t sign = 1 << 20, pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);
    return ((address >> 12) + (pages ^ sign) - sign) << 12;
}

static uint64_t decode_aarch64_stub(struct byte_cursor *code, uint64_t address)
{
    uint64_t adrp = bytes_fixed(code, 4);
    if (adrp == 0xd503245f) { /* bti c */
        adrp = bytes_fixed(code, 4);
        address += 4;
    }
    const uint64_t ldr = bytes_element(*code, 0, 4);
    /* adrp x16, page; ldr x17, [x16, offset] */
    if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211)
        return 0;
    return page_of_adrp(adrp, address) | (ldr >> 10 & 0xfff) * 8;
}

/* Returns a table from each GOT slot that a resolver fills to that resolver. */
static GHashTable *resolvers_by_slot(Elf *elf, uint32_t irelative)
{
    GHashTable *resolvers = g_hash_table_new(NULL, NULL);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        GElf_Rela relocation;
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_RELA ||
            !(header.sh_flags & SHF_ALLOC))
            continue;
        Elf_Data *data = elf_getdata(section, NULL);
        for (int i = 0; gelf_getrela(data, i, &relocation); i++)
            if (GELF_R_TYPE(relocation.r_info) == irelative)
                g_hash_table_insert(resolvers, GSIZE_TO_POINTER(relocation.r_offset),
                                    GSIZE_TO_POINTER(relocation.r_addend));
    }
    return resolvers;
}

static bool is_for_machine(const struct elf_image *image, int machine)
{
    GElf_Ehdr header;
    return gelf_getehdr(image->elf, &header) && header.e_machine == machine;
}

struct plt_entry {
    uint64_t address, slot;
};

static void add_entries(Elf_Scn *section, stub_decoder *decode, GHashTable *slots, GArray *entries)
{
    GElf_Shdr header;
    if (!gelf_getshdr(section, &header))
        return;
    struct byte_cursor code = bytes_of(elf_getdata(section, NULL));
    for (const uint8_t *first = code.next; bytes_left(&code);) {
        struct plt_entry entry = {.address = header.sh_addr + (uint64_t)(code.next - first)};
        entry.slot = decode(&code, entry.address);
        if (entry.slot && g_hash_table_contains(slots, GSIZE_TO_POINTER(entry.slot)))
            g_array_append_val(entries, entry);
    }
}

/* Returns an array of struct plt_entry: those whose slot is a key of `slots`. */
static GArray *entries_through(const struct elf_image *image, GHashTable *slots)
{
    static const char *const sections[] = {".plt", ".plt.sec", ".plt.got", ".iplt"};
    GArray *entries = g_array_new(false, false, sizeof(struct plt_entry));
    stub_decoder *decode = is_for_machine(image, EM_X86_64)    ? decode_x86_64_stub
                           : is_for_machine(image, EM_AARCH64) ? decode_aarch64_stub
                                                               : NULL;
    for (size_t i = 0; decode && g_hash_table_size(slots) > 0 && i < G_N_ELEMENTS(sections); i++)
        add_entries(elf_image_section(image, sections[i]), decode, slots, entries);
    return entries;
}

void plt_find_entries(const struct elf_image *image, GHashTable *slots, GArray *entries)
{
    g_autoptr(GArray) found = entries_through(image, slots);
    for (unsigned i = 0; i < found->len; i++)
        g_array_append_val(entries, g_array_index(found, struct plt_entry, i).address);
}

void plt_find_ifunc_stubs(const struct elf_image *image, GArray *stubs)
{
    g_autoptr(GHashTable) resolvers = resolvers_by_slot(
        image->elf, is_for_machine(image, EM_X86_64) ? R_X86_64_IRELATIVE : R_AARCH64_IRELATIVE);
    g_autoptr(GArray) found = entries_through(image, resolvers);
    for (unsigned i = 0; i < found->len; i++) {
        const struct plt_entry *entry = &g_array_index(found, struct plt_entry, i);
        const struct ifunc_stub stub = {
            .range.start = entry->address,
            .resolver =
                GPOINTER_TO_SIZE(g_hash_table_lookup(resolvers, GSIZE_TO_POINTER(entry->slot))),
        };
        if (stub.resolver)
            g_array_append_val(stubs, stub);
    }
}

/* It tries every offset rather than decode the instructions, since a stray match would also have to
 * point into the code. */
static void find_x86_64_addresses(struct byte_cursor code, uint64_t address, bool is_fixed,
                                  GArray *found)
{
    for (; bytes_left(&code) >= 5; code.next++, address++) {
        const uint8_t *at = code.next;
        uint64_t target = 0;
        if (bytes_left(&code) >= 7 && (at[0] & 0xfb) == 0x48 && at[1] == 0x8d &&
            (at[2] & 0xc7) == 5) /* lea offset(%rip), %reg */
            target = address + 7 + (uint64_t)(int32_t)bytes_element(bytes_from(code, 3), 0, 4);
        else if (is_fixed && (at[0] & 0xf8) == 0xb8) /* mov $address, %reg */
            target = bytes_element(bytes_from(code, 1), 0, 4);
        if (target)
            g_array_append_val(found, target);
    }
}

static void find_aarch64_addresses(struct byte_cursor code, uint64_t address, GArray *found)
{
    uint64_t pages[32] = {0}; /* by register */
    uint32_t has_page = 0;    /* a bit for each */

    for (; bytes_left(&code) >= 4; address += 4) {
        const uint64_t word = bytes_fixed(&code, 4), to = word & 31, from = word >> 5 & 31;
        if ((word & 0x9f000000) == 0x90000000) { /* adrp */
            pages[to] = page_of_adrp(word, address);
            has_page |= 1U << to;
        } else if ((word & 0xffc00000) == 0x91000000 &&
                   has_page >> from & 1) { /* add reg, reg, #offset */
            const uint64_t target = pages[from] + (word >> 10 & 0xfff);
            g_array_append_val(found, target);
        }
    }
}

static bool find_code_section(Elf *elf, uint64_t address, GElf_Shdr *header)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, header) && header->sh_type == SHT_PROGBITS &&
            header->sh_flags & SHF_EXECINSTR && address - header->sh_addr < header->sh_size)
            return true;
    return false;
}

void plt_find_implementations(const struct elf_image *image, struct range resolver,
                              GArray *implementations)
{
    uint8_t bytes[MAX_RESOLVER_BYTES];
    GElf_Ehdr file;
    GElf_Shdr section;
    if (!gelf_getehdr(image->elf, &file) ||
        !find_code_section(image->elf, resolver.start, &section))
        return;
    const ssize_t size = pread(image->fd, bytes, MIN(resolver.size, sizeof bytes),
                               (off_t)(section.sh_offset + resolver.start - section.sh_addr));
    const struct byte_cursor code = {bytes, bytes + MAX(size, 0)};
    g_autoptr(GArray) found = g_array_new(false, false, sizeof(uint64_t));

    if (file.e_machine == EM_X86_64)
        find_x86_64_addresses(code, resolver.start, file.e_type == ET_EXEC, found);
    else if (file.e_machine == EM_AARCH64)
        find_aarch64_addresses(code, resolver.start, found);
    for (unsigned i = 0; i < found->len; i++) {
        const struct ifunc_implementation next = {{g_array_index(found, uint64_t, i)},
                                                  resolver.start};
        if (next.range.start - resolver.start >= resolver.size &&
            find_code_section(image->elf, next.range.start, &section))
            g_array_append_val(implementations, next);
    }
}
