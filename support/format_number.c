#include "support/format_number.h"

#include <glib.h>
#include <inttypes.h>
#include <stdio.h>

/* Uses the smallest unit in which the value needs no more than three digits. */
static struct number_text scaled(uint64_t value, unsigned step, const char *const *units)
{
    double number = (double)value;
    unsigned unit = 0;
    for (; number >= 999.5 && units[unit + 1]; unit++)
        number /= step;
    int decimals = unit == 0 || number >= 99.95 ? 0 : number >= 9.995 ? 1 : 2;
    struct number_text result;
    snprintf(result.text, sizeof result.text, "%.*f %s", decimals, number, units[unit]);
    return result;
}

struct number_text duration_text(uint64_t ns)
{
    return scaled(ns, 1000, (const char *const[]){"ns", "µs", "ms", "s", NULL});
}

struct number_text bytes_text(uint64_t bytes)
{
    return scaled(bytes, 1024, (const char *const[]){"B", "KiB", "MiB", "GiB", "TiB", NULL});
}

struct number_text growth_text(int64_t bytes)
{
    struct number_text result;

    g_snprintf(result.text, sizeof result.text, "%c%s", bytes < 0 ? '-' : '+',
               bytes_text(bytes < 0 ? -(uint64_t)bytes : (uint64_t)bytes).text);
    return result;
}

struct number_text count_text(uint64_t count)
{
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
    struct number_text result = {{0}};
    for (int from = 0, to = 0; from < length; from++) {
        if (from > 0 && (length - from) % 3 == 0)
            result.text[to++] = ',';
        result.text[to++] = digits[from];
    }
    return result;
}

struct number_text counted(uint64_t count, const char *noun)
{
    const char *ending = count == 1 ? "" : g_str_has_suffix(noun, "s") ? "es" : "s";
    struct number_text result;
    g_snprintf(result.text, sizeof result.text, "%s %s%s", count_text(count).text, noun, ending);
    return result;
}

char *id_and_name(uint64_t id, const char *name)
{
    return name ? g_strdup_printf("%" PRIu64 " (%s)", id, name) : g_strdup_printf("%" PRIu64, id);
}

double percent_of(uint64_t part, uint64_t whole)
{
    return whole ? 100 * (double)part / (double)whole : 0;
}
