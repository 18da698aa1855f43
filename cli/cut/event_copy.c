#include "cli/cut/event_copy.h"

static const char *move_bytes(char **space, const void *data, size_t size)
{
    const char *copy = *space;
    *space = mempcpy(*space, data, size);
    return copy;
}

static void move_string(char **space, struct fxt_string *string)
{
    string->text = move_bytes(space, string->text, string->length);
}

static size_t borrowed_bytes(const struct fxt_argument *argument)
{
    if (argument->type == FXT_ARGUMENT_STRING)
        return argument->name.length + argument->string.length;
    return argument->name.length + (argument->type == FXT_ARGUMENT_BLOB ? argument->blob.size : 0);
}

struct fxt_record *copy_event(const struct fxt_record *event)
{
    size_t size = sizeof *event + event->category.length + event->name.length;
    for (unsigned i = 0; i < event->argument_count; i++)
        size += sizeof *event->arguments + borrowed_bytes(&event->arguments[i]);
    struct fxt_record *copy = g_malloc(size);
    struct fxt_argument *arguments = (struct fxt_argument *)(copy + 1);
    char *space = (char *)(arguments + event->argument_count);
    *copy = *event;
    copy->arguments = arguments;
    move_string(&space, &copy->category);
    move_string(&space, &copy->name);
    for (unsigned i = 0; i < event->argument_count; i++) {
        struct fxt_argument *argument = &arguments[i];
        *argument = event->arguments[i];
        move_string(&space, &argument->name);
        if (argument->type == FXT_ARGUMENT_STRING)
            move_string(&space, &argument->string);
        else if (argument->type == FXT_ARGUMENT_BLOB)
            argument->blob.data = move_bytes(&space, argument->blob.data, argument->blob.size);
    }
    return copy;
}

struct fxt_record *copy_event_of_run(const struct fxt_slice_run *run, size_t i)
{
    struct fxt_slice_template slice = fxt_run_template(run, i);
    struct fxt_argument argument = {FXT_ARGUMENT_STRING, slice.argument_name,
                                    .string = slice.argument_value};
    return copy_event(&(struct fxt_record){
        .kind = FXT_EVENT,
        .time = fxt_run_start(run, i),
        .thread = run->thread,
        .category = slice.category,
        .name = slice.name,
        .arguments = &argument,
        .argument_count = slice.argument_value.length > 0,
        .event = {.type = FXT_EVENT_COMPLETE, .end_time = fxt_run_end(run, i)},
    });
}
