/* A type, as far as it takes to find a value of it in a call, and to show that. */
#ifndef SYMBOLIZER_DWARF_VALUE_TYPE_H
#define SYMBOLIZER_DWARF_VALUE_TYPE_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* The members of a larger struct are not shown. */
enum { MAX_SHOWN_STRUCT_BYTES = 64 };

enum value_kind {
    VALUE_UNKNOWN, /* and so is how it is passed */
    VALUE_SIGNED,
    VALUE_UNSIGNED,
    VALUE_BOOL,
    VALUE_FLOAT, /* or a double */
    VALUE_LONG_DOUBLE,
    VALUE_VECTOR, /* or any other that takes one vector register, and is not shown */
    VALUE_POINTER,
    VALUE_C_STRING,
    VALUE_REFERENCE, /* to a type that can be shown */
    VALUE_ARRAY,
    VALUE_STRUCT,
    VALUE_UNION,
};

/* How a class holds a string. */
enum string_form {
    NO_STRING,
    STRING_BY_ADDRESS,
    STRING_BY_ADDRESS_AND_LENGTH,
    STRING_OF_LIBCXX,
};

struct value_member {
    const char *name; /* NULL for a base class, or an anonymous struct or union */
    const struct value_type *type;
    uint32_t offset;
    uint8_t first_bit, bits; /* 0 bits unless it is a bit-field */
};

struct value_enumerator {
    const char *name;
    uint64_t value; /* its bits past the type's size mean nothing */
};

struct value_type {
    enum value_kind kind;
    uint32_t size, alignment;
    uint32_t member_alignment;       /* without what the struct itself asks for */
    uint32_t parts;                  /* its members at any depth, and itself */
    bool is_passed_by_address;       /* C++ does not let its bytes be copied */
    bool is_text;                    /* an array of char */
    bool is_complex;                 /* a struct that stands for a complex number */
    const struct value_type *target; /* of a reference or an array */
    GArray *members;                 /* of a struct or a union; else NULL */
    GArray *enumerators;             /* of an integer that is an enum; else NULL */
    struct {
        enum string_form form;
        uint32_t address, length; /* their offsets */
    } string;
};

#define FOR_EACH_VALUE_MEMBER(each, type)                                                          \
    for (const struct value_member *each = (const struct value_member *)(type)->members->data,     \
                                   *each##_end = each + (type)->members->len;                      \
         each != each##_end; each++)

static inline bool value_is_aggregate(const struct value_type *type)
{
    return type->kind >= VALUE_ARRAY;
}

static inline uint32_t value_array_length(const struct value_type *array)
{
    return array->target->size ? array->size / array->target->size : 0;
}

#endif
