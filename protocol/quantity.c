#include "protocol/quantity.h"

#include <stddef.h>

#include "protocol/words.h"

enum { MAX_EXPONENT = 30 };

struct unit {
    const char *name;
    uint64_t factor;
};

/* digits * 10^exponent, kept exact. */
struct decimal {
    uint64_t digits;
    int exponent;
};

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* A separator counts only before exactly three digits, so that a decimal comma is refused rather
 * than misread. */
static bool is_group_separator(const char *at)
{
    return (*at == ',' || *at == '_' || *at == ' ' || *at == '\'') && is_digit(at[1]) &&
           is_digit(at[2]) && is_digit(at[3]) && !is_digit(at[4]);
}

static const char *read_exponent(const char *at, int *exponent)
{
    if (*at != 'e' && *at != 'E')
        return at;
    const char *digit = at + 1 + (at[1] == '-' || at[1] == '+');
    if (!is_digit(*digit))
        return at;
    int size = 0;
    for (; is_digit(*digit) && size <= MAX_EXPONENT; digit++)
        size = size * 10 + (*digit - '0');
    *exponent += at[1] == '-' ? -size : size;
    return digit;
}

/* Returns what follows the number, or NULL if there is no number. */
static const char *read_decimal(const char *at, struct decimal *number)
{
    bool seen_digit = false, in_fraction = false;

    for (at += *at == '+';; at++) {
        if (is_digit(*at)) {
            if (__builtin_mul_overflow(number->digits, 10, &number->digits) ||
                __builtin_add_overflow(number->digits, *at - '0', &number->digits))
                return NULL;
            number->exponent -= in_fraction;
            seen_digit = true;
        } else if (*at == '.' && !in_fraction) {
            in_fraction = true;
        } else if (in_fraction || number->digits == 0 || !is_group_separator(at)) {
            return seen_digit ? read_exponent(at, &number->exponent) : NULL;
        }
    }
}

static bool scale(struct decimal number, uint64_t factor, bool may_round, uint64_t *value)
{
    unsigned __int128 result = (unsigned __int128)number.digits * factor;

    for (; number.exponent > 0 && result <= UINT64_MAX; number.exponent--)
        result *= 10;
    for (; number.exponent < 0; number.exponent++) {
        if (result % 10 != 0 && !may_round)
            return false;
        result /= 10;
    }
    if (result > UINT64_MAX)
        return false;
    *value = (uint64_t)result;
    return true;
}

static bool parse(const char *text, const struct unit *units, bool may_round, uint64_t *value)
{
    struct decimal number = {0};
    const char *rest = read_decimal(word_of(text).text, &number);

    if (!rest)
        return false;
    for (; units->name; units++)
        if (word_is(word_of(rest), units->name))
            return (units->factor || !number.digits) &&
                   scale(number, units->factor, may_round, value);
    return false;
}

bool quantity_parse_count(const char *text, uint64_t *value)
{
    static const struct unit UNITS[] = {
        {"", 1}, {"k", 1000}, {"m", 1000000}, {"g", 1000000000}, {NULL, 0},
    };
    return parse(text, UNITS, false, value);
}

bool quantity_parse_rate(const char *text, uint64_t *value)
{
    static const struct unit UNITS[] = {
        {"", 1}, {"hz", 1}, {"/s", 1}, {"k", 1000}, {"khz", 1000}, {NULL, 0},
    };
    return parse(text, UNITS, false, value);
}

bool quantity_parse_bytes(const char *text, uint64_t *value)
{
    static const struct unit UNITS[] = {
        {"", 1},          {"b", 1},           {"byte", 1},     {"bytes", 1},     {"kb", 1000},
        {"mb", 1000000},  {"gb", 1000000000}, {"k", 1 << 10},  {"m", 1 << 20},   {"g", 1 << 30},
        {"ki", 1 << 10},  {"mi", 1 << 20},    {"gi", 1 << 30}, {"kib", 1 << 10}, {"mib", 1 << 20},
        {"gib", 1 << 30}, {NULL, 0},
    };
    return parse(text, UNITS, true, value);
}

bool quantity_parse_duration(const char *text, uint64_t *value)
{
    /* A factor of 0 admits only zero. Keyboards give both the micro sign and the Greek mu. */
    static const struct unit UNITS[] = {
        {"", 0},
        {"ns", 1},
        {"nsec", 1},
        {"us", 1000},
        {"\u00b5s", 1000},
        {"\u03bcs", 1000},
        {"usec", 1000},
        {"ms", 1000000},
        {"msec", 1000000},
        {"s", 1000000000},
        {"sec", 1000000000},
        {"min", 60000000000},
        {"h", 3600000000000},
        {NULL, 0},
    };
    return parse(text, UNITS, true, value);
}
