#include "manager/annotations/annotation.h"

void annotation_init(struct annotation *annotation, struct label *label)
{
    annotation->label = label;
    annotation->name = label->name.length > 0 ? label->name : label->category;
    annotation->id = annotation->count = 0;
}

/* Returns the count if no argument has that name. */
static unsigned index_of(const struct annotation *annotation, struct fxt_string wanted)
{
    unsigned at = 0;

    for (; at < annotation->count; at++) {
        const struct fxt_string name = annotation->arguments[at].name;
        if (name.length == wanted.length && memcmp(name.text, wanted.text, name.length) == 0)
            break;
    }
    return at;
}

void annotation_add(struct annotation *annotation, struct fxt_argument argument)
{
    const unsigned at = index_of(annotation, argument.name);

    if (at == FXT_MAX_ARGUMENTS)
        return;
    annotation->arguments[at] = argument;
    annotation->count = MAX(annotation->count, at + 1);
}

void annotation_add_flag(struct annotation *annotation, const char *name)
{
    annotation_add(annotation,
                   (struct fxt_argument){FXT_ARGUMENT_BOOL, fxt_string(name), .unsigned_value = 1});
}

struct fxt_argument annotation_id_argument(const char *name, uint64_t id)
{
    return (struct fxt_argument){FXT_ARGUMENT_UINT64, fxt_string(name), .unsigned_value = id};
}

bool annotation_add_id(struct annotation *annotation, const char *name)
{
    if (annotation->count == FXT_MAX_ARGUMENTS ||
        index_of(annotation, fxt_string(name)) < annotation->count)
        return false;
    annotation_add(annotation, annotation_id_argument(name, annotation->id));
    return true;
}

/* NULL if the body is shorter. */
static const char *take(struct fxt_bytes *body, uint64_t size)
{
    const char *bytes = body->data;

    if (size > body->size)
        return NULL;
    *body = (struct fxt_bytes){bytes + size, body->size - size};
    return bytes;
}

static bool read_item(struct annotation *annotation, struct fxt_bytes *body)
{
    const uint8_t *head = (const uint8_t *)take(body, 2);
    const char *name = head ? take(body, head[1] + sizeof(uint64_t)) : NULL;

    if (!name)
        return false;
    const unsigned type = head[0];
    struct fxt_argument argument = {type, {name, head[1]}};
    uint64_t value;
    memcpy(&value, name + head[1], sizeof value);
    argument.unsigned_value = value;
    if (item_has_bytes(type) &&
        !(argument.string = (struct fxt_string){take(body, value), value}).text)
        return false;

    if (type == ITEM_ID)
        annotation->id = value;
    else if (type == ITEM_EVENT_NAME)
        annotation->name = argument.string;
    else if (type <= FXT_ARGUMENT_BLOB)
        annotation_add(annotation, argument);
    else
        return false;
    return true;
}

bool annotation_read(struct annotation *annotation, struct fxt_bytes body)
{
    while (body.size > 0)
        if (!read_item(annotation, &body))
            return false;
    return true;
}

struct fxt_record annotation_record(const struct annotation *annotation, enum fxt_event_type type,
                                    uint64_t time)
{
    return (struct fxt_record){
        .kind = FXT_EVENT,
        .time = time,
        .category = annotation->label->category,
        .name = annotation->name,
        .arguments = annotation->arguments,
        .argument_count = annotation->count,
        .event = {type, time, annotation->id},
    };
}

struct timeline_event *annotation_event(const struct annotation *annotation,
                                        enum fxt_event_type type, struct track *track)
{
    const struct fxt_record record = annotation_record(annotation, type, track->time);

    return timeline_event_new_copy(track, call_ref_innermost(track), &record);
}
