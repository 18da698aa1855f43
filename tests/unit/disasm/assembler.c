#include "tests/unit/disasm/assembler.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

uint64_t assembly_address(const struct assembly *assembly, const char *name)
{
    FOR_EACH_LABEL (label, assembly)
        if (g_str_equal(label->name, name))
            return label->address;
    cr_assert_fail("there is no label %s", name);
    return 0;
}

static size_t size_of(const char *word)
{
    if (!*word || strchr("|.", *word) || g_str_has_suffix(word, ":"))
        return 0;
    if (!g_ascii_isxdigit(*word))
        return *word == '=' ? 8 : *word == '~' ? 1 : 4;
    return strcspn(word, "*>") / 2;
}

static size_t count_of(const char *word)
{
    return strchr(word, '*') ? strtoul(strchr(word, '*') + 1, NULL, 10) : 1;
}

static void lay_out(struct assembly *assembly, char **words)
{
    uint64_t address = ASSEMBLY_BASE;
    struct range *part = NULL;

    for (; *words; words++) {
        const size_t size = size_of(*words) * count_of(*words);
        if (**words == '|') {
            g_array_append_val(assembly->parts, ((struct range){address}));
            part = &g_array_index(assembly->parts, struct range, assembly->parts->len - 1);
        } else if (**words == '.') {
            part = NULL;
        } else if (g_str_has_suffix(*words, ":")) {
            g_autofree char *name = g_strndup(*words, strlen(*words) - 1);
            g_array_append_val(assembly->labels, ((struct label){g_intern_string(name), address}));
        } else if (part) {
            part->size += size;
        }
        address += size;
    }
}

static uint64_t with_distance(uint64_t instruction, uint64_t distance)
{
    if ((instruction & 0x7c000000) == 0x14000000) /* b; bl */
        return instruction | (distance / 4 & 0x3ffffff);
    const bool tests_a_bit = (instruction & 0x7e000000) == 0x36000000;
    return instruction | (distance / 4 & (tests_a_bit ? 0x3fff : 0x7ffff)) << 5;
}

static uint64_t value_of(const struct assembly *assembly, const char *word, uint64_t address)
{
    char *rest;

    if (strchr(">~", *word))
        return assembly_address(assembly, word + 1) - (address + size_of(word));
    if (strchr("$=", *word))
        return assembly_address(assembly, word + 1);
    if (*word == '-')
        return assembly_address(assembly, word + 1) - assembly_address(assembly, "table");
    const uint64_t value = strtoul(word, &rest, 16);
    cr_assert((rest == word + 2 || rest == word + 8) && strchr("*>", *rest), "%s is no code", word);
    return *rest == '>' ? with_distance(value, assembly_address(assembly, rest + 1) - address)
                        : value;
}

struct assembly assemble(const char *text)
{
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    struct assembly assembly = {g_byte_array_new(), g_array_new(false, false, sizeof(struct label)),
                                g_array_new(false, false, sizeof(struct range))};

    lay_out(&assembly, words);
    for (char **word = words; *word; word++) {
        const size_t size = size_of(*word);
        const uint64_t value =
            size ? value_of(&assembly, *word, ASSEMBLY_BASE + assembly.bytes->len) : 0;
        for (size_t i = count_of(*word); i > 0; i--)
            g_byte_array_append(assembly.bytes, (const uint8_t *)&value, size);
    }
    return assembly;
}

void assembly_clear(struct assembly *assembly)
{
    g_byte_array_unref(assembly->bytes);
    g_array_unref(assembly->labels);
    g_array_unref(assembly->parts);
}
