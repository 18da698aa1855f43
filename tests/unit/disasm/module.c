#include "tests/unit/disasm/module.h"

#include <criterion/criterion.h>
#include <string.h>

enum { BASE = 0x1000 };

static const char COMMON[] = "| g: c3 | h: c3 "
                             "| enter: ff 25 >enter_slot exit: ff 25 >exit_slot "
                             "  other: ff 25 >other_slot "
                             ". enter_slot: =f exit_slot: =f other_slot: =f";

struct label {
    const char *name;
    uint64_t address;
};

struct machine_code {
    GByteArray *bytes;
    GArray *labels, *parts;
};

uint64_t module_address(const struct machine_code *code, const char *label)
{
    for (guint i = 0; i < code->labels->len; i++)
        if (g_str_equal(g_array_index(code->labels, struct label, i).name, label))
            return g_array_index(code->labels, struct label, i).address;
    cr_assert_fail("there is no label %s", label);
    return 0;
}

const char *module_label(const struct machine_code *code, uint64_t address)
{
    for (guint i = 0; i < code->labels->len; i++)
        if (g_array_index(code->labels, struct label, i).address == address)
            return g_array_index(code->labels, struct label, i).name;
    return "?";
}

static size_t size_of(const char *word)
{
    if (!*word || strchr("|.", *word) || g_str_has_suffix(word, ":"))
        return 0;
    return *word == '=' ? 8 : strchr(">$-", *word) ? 4 : 1;
}

static void lay_out(struct machine_code *code, char **words)
{
    uint64_t address = BASE;
    struct range *part = NULL;

    for (; *words; address += size_of(*words++)) {
        if (**words == '|') {
            g_array_append_val(code->parts, ((struct range){address}));
            part = &g_array_index(code->parts, struct range, code->parts->len - 1);
        } else if (**words == '.') {
            part = NULL;
        } else if (g_str_has_suffix(*words, ":")) {
            g_autofree char *name = g_strndup(*words, strlen(*words) - 1);
            g_array_append_val(code->labels, ((struct label){g_intern_string(name), address}));
        } else if (part) {
            part->size += size_of(*words);
        }
    }
}

static uint64_t value_of(const struct machine_code *code, const char *word, uint64_t end)
{
    guint64 byte;

    if (strchr(">~", *word))
        return module_address(code, word + 1) - end;
    if (strchr("$=", *word))
        return module_address(code, word + 1);
    if (*word == '-')
        return module_address(code, word + 1) - module_address(code, "table");
    cr_assert(g_ascii_string_to_unsigned(word, 16, 0, 255, &byte, NULL), "%s is no byte", word);
    return byte;
}

struct machine_code *module_assemble(const char *text)
{
    g_autofree char *whole = g_strjoin(" ", "| f:", text, COMMON, NULL);
    g_auto(GStrv) words = g_strsplit(whole, " ", -1);
    struct machine_code *code = g_new(struct machine_code, 1);

    *code =
        (struct machine_code){g_byte_array_new(), g_array_new(false, false, sizeof(struct label)),
                              g_array_new(false, false, sizeof(struct range))};
    lay_out(code, words);
    for (char **word = words; *word; word++) {
        const size_t size = size_of(*word);
        const uint64_t value = size ? value_of(code, *word, BASE + code->bytes->len + size) : 0;
        g_byte_array_append(code->bytes, (const uint8_t *)&value, size);
    }
    return code;
}

void machine_code_free(struct machine_code *code)
{
    g_byte_array_unref(code->bytes);
    g_array_unref(code->labels);
    g_array_unref(code->parts);
    g_free(code);
}

size_t machine_code_read(const struct machine_code *code, uint64_t address, void *bytes,
                         size_t size)
{
    if (address - BASE >= code->bytes->len)
        return 0;
    size = MIN(size, code->bytes->len - (address - BASE));
    memcpy(bytes, code->bytes->data + (address - BASE), size);
    return size;
}

GArray *machine_code_parts(const struct machine_code *code)
{
    return code->parts;
}

void machine_code_find_slots(const struct machine_code *code, const char *symbol, GArray *slots)
{
    g_autofree char *label = g_strconcat(symbol + strlen("__cyg_profile_func_"), "_slot", NULL);
    const uint64_t slot = module_address(code, label);

    g_array_append_val(slots, slot);
}
