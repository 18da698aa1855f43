/* The block holds the record, its arguments, and then the bytes of each text in turn. */
#include "formats/util/packed_record.h"

#include <glib.h>

static struct fxt_argument *arguments_in(void *block)
{
    return (struct fxt_argument *)((struct fxt_record *)block + 1);
}

size_t packed_record_size(const struct fxt_record *record)
{
    size_t size = sizeof *record + record->category.length + record->name.length;

    if (record->kind == FXT_LOG)
        size += record->message.length;
    for (unsigned i = 0; i < record->argument_count; i++)
        size += sizeof record->arguments[i] + record->arguments[i].name.length +
                argument_extra_bytes(&record->arguments[i]);
    return (size + 7) & ~(size_t)7;
}

/* Returns the next `size` bytes of the block. With `fill`, it first copies `data` there. */
static const void *place(char **cursor, const void *data, size_t size, bool fill)
{
    if (fill && size > 0)
        memcpy(*cursor, data, size);
    *cursor += size;
    return *cursor - size;
}

static void place_text(char **cursor, struct fxt_string *text, bool fill)
{
    text->text = place(cursor, text->text, text->length, fill);
}

static struct fxt_record *place_texts(void *block, bool fill)
{
    struct fxt_record *record = block;
    struct fxt_argument *argument = arguments_in(block);
    char *cursor = (char *)(argument + record->argument_count);

    record->arguments = argument;
    place_text(&cursor, &record->category, fill);
    place_text(&cursor, &record->name, fill);
    if (record->kind == FXT_LOG)
        place_text(&cursor, &record->message, fill);
    for (unsigned i = 0; i < record->argument_count; i++, argument++) {
        place_text(&cursor, &argument->name, fill);
        if (argument->type == FXT_ARGUMENT_STRING)
            place_text(&cursor, &argument->string, fill);
        else if (argument->type == FXT_ARGUMENT_BLOB)
            argument->blob.data = place(&cursor, argument->blob.data, argument->blob.size, fill);
    }
    return record;
}

void packed_record_store(void *block, const struct fxt_record *record)
{
    /* The padding after the texts may go to a file. */
    memset((char *)block + packed_record_size(record) - sizeof(uint64_t), 0, sizeof(uint64_t));
    memcpy(block, record, sizeof *record);
    for (unsigned i = 0; i < record->argument_count; i++)
        arguments_in(block)[i] = record->arguments[i];
    place_texts(block, true);
}

struct fxt_record *packed_record_open(void *block)
{
    return place_texts(block, false);
}

struct fxt_record *packed_record_copy(const struct fxt_record *record)
{
    void *block = g_malloc(packed_record_size(record));

    packed_record_store(block, record);
    return block;
}
