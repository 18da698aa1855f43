#include "formats/events/function_table.h"

guint hash_text(guint seed, struct fxt_string text)
{
    guint hash = seed;

    for (size_t i = 0; i < text.length; i++)
        hash = hash * 33 + (unsigned char)text.text[i];
    return hash;
}

static guint hash_function(const void *key)
{
    const struct named_function *function = key;

    return hash_text(hash_text(0, function->name), function->source);
}

static bool same_text(struct fxt_string a, struct fxt_string b)
{
    return a.length == b.length && (a.length == 0 || memcmp(a.text, b.text, a.length) == 0);
}

static gboolean same_function(const void *a, const void *b)
{
    const struct named_function *x = a, *y = b;

    return same_text(x->name, y->name) && same_text(x->source, y->source);
}

struct function_table *function_table_new(void)
{
    struct function_table *functions = g_new0(struct function_table, 1);

    functions->all = g_ptr_array_new_with_free_func(g_free);
    functions->by_text = g_hash_table_new(hash_function, same_function);
    return functions;
}

void function_table_free(struct function_table *functions)
{
    g_hash_table_unref(functions->by_text);
    g_ptr_array_unref(functions->all);
    g_free(functions);
}

static struct fxt_string copy_text(char *to, struct fxt_string text)
{
    if (text.length > 0)
        memcpy(to, text.text, text.length);
    return (struct fxt_string){to, text.length};
}

static const struct named_function *add(struct function_table *functions,
                                        const struct named_function *wanted)
{
    struct named_function *function =
        g_malloc0(sizeof *function + wanted->name.length + wanted->source.length + 2);
    char *texts = (char *)(function + 1);

    function->name = copy_text(texts, wanted->name);
    function->source = copy_text(texts + wanted->name.length + 1, wanted->source);
    function->index = functions->all->len;
    g_ptr_array_add(functions->all, function);
    g_hash_table_add(functions->by_text, function);
    return function;
}

const struct named_function *function_table_intern(struct function_table *functions,
                                                   struct fxt_string name, struct fxt_string source)
{
    const struct named_function wanted = {.name = name, .source = source};
    const struct named_function *function = g_hash_table_lookup(functions->by_text, &wanted);

    return function ? function : add(functions, &wanted);
}

struct fxt_record call_record(const struct named_function *function, struct fxt_argument *source)
{
    *source = (struct fxt_argument){FXT_ARGUMENT_STRING, fxt_string(CALL_SOURCE),
                                    .string = function->source};
    return (struct fxt_record){.kind = FXT_EVENT,
                               .category = fxt_string(CALL_CATEGORY),
                               .name = function->name,
                               .arguments = source,
                               .argument_count = function->source.length > 0,
                               .event.type = FXT_EVENT_BEGIN};
}
