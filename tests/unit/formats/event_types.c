#include <criterion/criterion.h>

#include "formats/events/event_types.h"

/* Names made of the pieces of an escape are the ones that could be misread. Each comes twice. */
Test(event_types, every_name_comes_back_from_a_distinct_identifier)
{
    static const char pieces[] = "_x4 ";
    struct event_types types;

    event_types_init(&types);
    for (unsigned code = 1; code < 1 << 13; code++) {
        char name[8] = "a";
        struct flat_event event;

        for (unsigned rest = code, at = code % 2; rest > 3; rest /= 4)
            name[at++] = pieces[rest / 2 % 4];
        flat_event_start(&event, "system", "event");
        flat_event_add_number(&event, name, FXT_ARGUMENT_INT32, 1);
        flat_event_add_number(&event, name, FXT_ARGUMENT_INT32, 2);

        const struct event_type *type = event_types_find(&types, &event, NULL);
        for (unsigned i = 0; i < event.count; i++) {
            g_autofree char *back = field_name_from_identifier(type->fields[i].identifier);

            if (!g_str_equal(back, name) || strchr(type->fields[i].identifier, ' '))
                cr_assert_fail("'%s' became %s", name, type->fields[i].identifier);
        }
        if (g_str_equal(type->fields[0].identifier, type->fields[1].identifier))
            cr_assert_fail("%s is declared twice", type->fields[0].identifier);
    }
    event_types_clear(&types);
}

Test(event_types, refuses_past_the_limit)
{
    g_autoptr(GError) error = NULL;
    struct event_types types;

    event_types_init(&types);
    for (unsigned i = 0; i <= MAX_EVENT_TYPES && !error; i++) {
        g_autofree char *name = g_strdup_printf("field%u", i);
        struct flat_event event;

        flat_event_start(&event, "system", "event");
        flat_event_add_number(&event, name, FXT_ARGUMENT_INT32, 0);
        event_types_find(&types, &event, &error);
    }
    cr_expect_not_null(error);
    cr_expect_eq(types.all->len, MAX_EVENT_TYPES);
    event_types_clear(&types);
}
