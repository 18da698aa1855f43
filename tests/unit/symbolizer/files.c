/* What may happen to a module's file, tried on copies of this program. */
#include <criterion/criterion.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <link.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "symbolizer/elf_image.h"
#include "symbolizer/symbolizer.h"

static struct symbolizer *symbolizer;
static char *path, *contents;
static size_t size;
static int fd;

static void set_up(void)
{
    cr_assert(g_file_get_contents("/proc/self/exe", &contents, &size, NULL));
    fd = g_file_open_tmp("module-XXXXXX", &path, NULL);
    cr_assert_eq(write(fd, contents, size), size);
    symbolizer = symbolizer_new(NULL);
}

static void tear_down(void)
{
    symbolizer_free(symbolizer);
    close(fd);
    g_unlink(path);
    g_free(path);
    g_free(contents);
}

TestSuite(files, .init = set_up, .fini = tear_down);

static int note_bias(struct dl_phdr_info *module, size_t info_size, void *bias)
{
    *(uint64_t *)bias = module->dlpi_addr;
    return 1;
}

static uint64_t address_of(void (*function)(void))
{
    uint64_t bias = 0;
    dl_iterate_phdr(note_bias, &bias);
    return (uintptr_t)function - bias;
}

static struct symbol_file *add_copy(void)
{
    return symbolizer_add(symbolizer, path, NULL, dup(fd));
}

static void expect_named(struct symbol_file *file)
{
    cr_expect_str_eq(symbol_file_function(file, address_of(set_up))->name, "set_up");
    cr_expect_null(symbol_file_problem(file));
}

static void expect_unnamed(struct symbol_file *file, const char *problem)
{
    const struct symbol *symbol = symbol_file_function(file, address_of(set_up));
    cr_expect(!symbol->named && !symbol->file);
    cr_expect(g_pattern_match_simple("module-*+0x*", symbol->name));
    cr_expect_not_null(strstr(symbol_file_problem(file), problem), "%s", symbol_file_problem(file));
}

Test(files, deleted)
{
    struct symbol_file *file = add_copy();
    g_unlink(path);
    expect_named(file);
}

Test(files, replaced)
{
    struct symbol_file *file = add_copy();
    cr_assert(g_file_set_contents(path, "something else", -1, NULL));
    expect_named(file);
}

Test(files, truncated_before_it_is_read)
{
    struct symbol_file *file = add_copy();
    cr_assert_eq(ftruncate(fd, 0), 0);
    expect_unnamed(file, "not an ELF file");
}

Test(files, truncated_after_it_is_read)
{
    struct symbol_file *file = add_copy();
    expect_named(file);
    cr_assert_eq(ftruncate(fd, 0), 0);
    cr_expect_str_eq(symbol_file_function(file, address_of(tear_down))->name, "tear_down");
}

Test(files, rewritten_in_place)
{
    struct symbol_file *file = add_copy();
    struct elf_image *image = elf_image_open(path);
    GElf_Shdr note;
    cr_assert(gelf_getshdr(elf_image_section(image, ".note.gnu.build-id"), &note));
    elf_image_free(image);
    cr_assert_eq(pwrite(fd, "other id", 8, (off_t)(note.sh_offset + note.sh_size - 8)), 8);
    expect_unnamed(file, "another build");
}

Test(files, by_path)
{
    expect_named(symbolizer_add(symbolizer, path, NULL, -1));
    struct symbol_file *other = symbolizer_add(symbolizer, path, "0123abcd", -1);
    expect_unnamed(other, "0123abcd");
    expect_unnamed(symbolizer_add(symbolizer, "/nowhere/module-1", NULL, -1), "No such file");
}

Test(files, in_a_debug_folder)
{
    symbolizer_free(symbolizer);
    symbolizer = symbolizer_new(&(struct symbolizer_options){(const char *[]){path, NULL}});
    struct elf_image *image = elf_image_open(path);
    g_autofree char *on_target = g_strconcat("/nowhere", path, NULL);

    struct symbol_file *same = symbolizer_add(symbolizer, on_target, image->build_id, -1);
    expect_named(same);
    cr_expect_null(symbol_file_mismatch(same));
    struct symbol_file *other = symbolizer_add(symbolizer, on_target, "0123abcd", -1);
    expect_unnamed(other, "No such file");
    cr_expect_not_null(strstr(symbol_file_mismatch(other), image->build_id));
    elf_image_free(image);
}

Test(files, added_twice)
{
    struct symbol_file *first = add_copy();
    cr_expect_eq(add_copy(), first);
}

Test(files, more_than_there_are_descriptors)
{
    symbolizer_free(symbolizer);
    cr_assert_eq(setrlimit(RLIMIT_NOFILE, &(struct rlimit){64, 64}), 0);
    symbolizer = symbolizer_new(NULL);

    struct symbol_file *files[100];
    for (int i = 0; i < 100; i++) {
        g_autofree char *deleted = g_strdup_printf("/nowhere/module-%d", i);
        files[i] = symbolizer_add(symbolizer, deleted, NULL, dup(fd));
    }
    for (int i = 0; i < 100; i++)
        expect_named(files[i]);
}

Test(files, shared_with_a_forked_child)
{
    struct symbol_file *file = add_copy();
    pid_t child = fork();
    if (child == 0)
        _exit(!symbol_file_function(file, address_of(set_up))->named);
    expect_named(file);
    int status;
    cr_assert_eq(waitpid(child, &status, 0), child);
    cr_expect_eq(status, 0);
    cr_expect_eq(lseek(fd, 0, SEEK_CUR), size);
}

static void count_set_up(void *context, const struct listed_function *function)
{
    if (function->address == address_of(set_up) && function->size > 0 &&
        strcmp(function->name, "set_up") == 0)
        ++*(int *)context;
}

Test(files, each_function)
{
    int count = 0;
    symbol_file_each_function(add_copy(), count_set_up, &count);
    cr_expect_eq(count, 1);
}

/* Overwrites bytes of one section, or of the section headers. */
static void damage(GRand *random)
{
    static const char *const sections[] = {
        ".symtab",     ".strtab",         ".debug_info", ".debug_abbrev",
        ".debug_line", ".debug_rnglists", ".shstrtab",   "(headers)",
    };
    const ElfW(Ehdr) *elf = (void *)contents;
    GElf_Shdr target = {.sh_offset = elf->e_shoff, .sh_size = size - elf->e_shoff};
    struct elf_image *image = elf_image_open("/proc/self/exe");
    gelf_getshdr(elf_image_section(image, sections[g_rand_int(random) % G_N_ELEMENTS(sections)]),
                 &target);
    elf_image_free(image);

    for (int i = 0; i < 20; i++) {
        uint8_t byte = (uint8_t)g_rand_int(random);
        off_t offset = (off_t)(target.sh_offset + g_rand_int(random) % target.sh_size);
        cr_assert_eq(pwrite(fd, &byte, 1, offset), 1);
    }
}

Test(files, damaged)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 200; round++) {
        cr_assert_eq(pwrite(fd, contents, size, 0), size);
        damage(random);
        struct symbol_file *file = add_copy();
        bool valid = true;
        for (uint64_t offset = 0; offset < 64 * 1024; offset += 997) {
            uint64_t address = address_of(set_up) + offset;
            unsigned count;
            valid &= g_utf8_validate(symbol_file_function(file, address)->name, -1, NULL);
            valid &= g_utf8_validate(symbol_file_frames(file, address, &count)->name, -1, NULL);
        }
        cr_assert(valid, "round %d", round);
        symbolizer_free(symbolizer);
        symbolizer = symbolizer_new(NULL);
    }
}
