#include "analysis/perfetto/packets.h"

#include "analysis/perfetto/perfetto_data.h"
#include "analysis/perfetto/stack_joiner.h"
#include "base/hash.h"

/* Field numbers, by message. */
enum { TRACE_PACKET = 1 };
enum { PACKET_CLOCKS = 6, PACKET_SEQUENCE = 10, PACKET_INTERNED = 12 };
enum { CLOCKS_CLOCK = 1, CLOCK_ID = 1, CLOCK_TIME = 2 };
enum {
    INTERNED_NAMES = 5,
    INTERNED_FRAMES = 6,
    INTERNED_STACKS = 7,
    INTERNED_BUILD_IDS = 16,
    INTERNED_PATHS = 17,
    INTERNED_MAPPINGS = 19,
};
enum { ENTRY_ID = 1, STRING_TEXT = 2, MAPPING_BUILD_ID = 2, MAPPING_PATH = 7, STACK_FRAME = 2 };
enum { FRAME_NAME = 2, FRAME_MAPPING = 3, FRAME_ADDRESS = 4 };

void packet_writer_add(struct packet_writer *out, unsigned field)
{
    protobuf_uint(out->packet, PACKET_SEQUENCE, out->sequence);
    protobuf_message(out->packet, field, out->part);
    protobuf_message(out->trace, TRACE_PACKET, out->packet);
}

/* Declares Perfetto's monotonic, coarse monotonic and boot clocks equal, so no time is shifted. */
static void add_clocks(struct packet_writer *out, uint64_t time)
{
    static const unsigned clocks[] = {3, 4, 6};
    for (unsigned i = 0; i < G_N_ELEMENTS(clocks); i++) {
        protobuf_uint(out->entry, CLOCK_ID, clocks[i]);
        protobuf_uint(out->entry, CLOCK_TIME, time);
        protobuf_message(out->part, CLOCKS_CLOCK, out->entry);
    }
    packet_writer_add(out, PACKET_CLOCKS);
}

static void intern_string(struct packet_writer *out, unsigned table, uint32_t id, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text ? text : "", -1);
    protobuf_uint(out->entry, ENTRY_ID, id);
    protobuf_string(out->entry, STRING_TEXT, valid);
    protobuf_message(out->part, table, out->entry);
}

static void intern_build_id(struct packet_writer *out, uint32_t id, const char *hex)
{
    for (; hex && g_ascii_isxdigit(hex[0]) && g_ascii_isxdigit(hex[1]); hex += 2) {
        uint8_t byte = (uint8_t)(g_ascii_xdigit_value(hex[0]) << 4 | g_ascii_xdigit_value(hex[1]));
        g_byte_array_append(out->item, &byte, 1);
    }
    protobuf_uint(out->entry, ENTRY_ID, id);
    protobuf_message(out->entry, STRING_TEXT, out->item);
    protobuf_message(out->part, INTERNED_BUILD_IDS, out->entry);
}

static void intern_mapping(struct packet_writer *out, uint32_t index,
                           const struct profile_module *module)
{
    const char *path = module->path ? module->path : "unknown";
    intern_build_id(out, packet_id_of(index), module->build_id);
    /* Perfetto adds the leading slash itself. */
    intern_string(out, INTERNED_PATHS, packet_id_of(index), path + (path[0] == '/'));
    protobuf_uint(out->entry, ENTRY_ID, packet_id_of(index));
    protobuf_uint(out->entry, MAPPING_BUILD_ID, packet_id_of(index));
    protobuf_uint(out->entry, MAPPING_PATH, packet_id_of(index));
    protobuf_message(out->part, INTERNED_MAPPINGS, out->entry);
}

static guint symbol_hash(gconstpointer pointer)
{
    const struct profile_symbol *symbol = pointer;
    return (guint)hash_combine(hash_combine((uintptr_t)symbol->name, symbol->module),
                               symbol->address);
}

static gboolean symbol_equal(gconstpointer left, gconstpointer right)
{
    const struct profile_symbol *a = left, *b = right;
    return a->name == b->name && a->module == b->module && a->address == b->address;
}

/* Perfetto's frame has no caller, so all stacks share it. `ids` has those that are interned. */
static uint32_t intern_frame(struct packet_writer *out, const struct profile_symbol *symbol,
                             GHashTable *ids)
{
    uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(ids, symbol));
    if (id)
        return id;
    id = g_hash_table_size(ids) + 1;
    g_hash_table_insert(ids, (void *)symbol, GUINT_TO_POINTER(id));
    intern_string(out, INTERNED_NAMES, id, profile_name(symbol->name));
    protobuf_uint(out->entry, ENTRY_ID, id);
    protobuf_uint(out->entry, FRAME_NAME, id);
    protobuf_uint(out->entry, FRAME_MAPPING, packet_id_of(symbol->module));
    protobuf_uint(out->entry, FRAME_ADDRESS, symbol->address);
    protobuf_message(out->part, INTERNED_FRAMES, out->entry);
    return id;
}

static void intern_stack(struct packet_writer *out, const struct profile *joined, uint32_t stack,
                         GHashTable *frame_ids)
{
    static const struct profile_frame unknown = {PROFILE_NONE, .symbol.module = PROFILE_NONE};
    uint32_t ids[MAX_JOINED_FRAMES], index = stack;
    unsigned depth = 0;
    do {
        const struct profile_frame *frame =
            index == PROFILE_NONE ? &unknown : PROFILE_ROW(joined->frames, frame, index);
        ids[depth++] = intern_frame(out, &frame->symbol, frame_ids);
        index = frame->caller;
    } while (index != PROFILE_NONE);

    protobuf_uint(out->entry, ENTRY_ID, packet_id_of(stack));
    while (depth > 0)
        protobuf_uint(out->entry, STACK_FRAME, ids[--depth]);
    protobuf_message(out->part, INTERNED_STACKS, out->entry);
}

struct packet_writer packet_writer_start(enum packet_sequence sequence,
                                         const struct profile *joined, const uint32_t *stacks,
                                         size_t count)
{
    struct packet_writer out = {sequence,           g_byte_array_new(), g_byte_array_new(),
                                g_byte_array_new(), g_byte_array_new(), g_byte_array_new()};
    add_clocks(&out, joined->run.start_ns);
    intern_mapping(&out, PROFILE_NONE, &(struct profile_module){0});
    for (unsigned i = 0; i < joined->modules->len; i++)
        intern_mapping(&out, i, PROFILE_ROW(joined->modules, module, i));

    g_autoptr(GHashTable) frame_ids = g_hash_table_new(symbol_hash, symbol_equal);
    bool *has_stack = g_new0(bool, packet_id_of(joined->frames->len));
    for (size_t i = 0; i < count; i++) {
        if (!has_stack[packet_id_of(stacks[i])])
            intern_stack(&out, joined, stacks[i], frame_ids);
        has_stack[packet_id_of(stacks[i])] = true;
    }
    g_free(has_stack);
    protobuf_uint(out.packet, PACKET_TIMESTAMP, joined->run.start_ns);
    protobuf_uint(out.packet, PACKET_FLAGS, FLAG_STATE_CLEARED);
    packet_writer_add(&out, PACKET_INTERNED);
    return out;
}

void packet_writer_finish(struct packet_writer *out, const char *name, struct fxt_writer *writer)
{
    const struct fxt_bytes packets = {out->trace->data, out->trace->len};
    const uint32_t checksum = perfetto_data_checksum(0, packets), stored = GUINT32_TO_LE(checksum);
    struct fxt_record blob = {.kind = FXT_BLOB,
                              .name = fxt_string(name),
                              .blob = {.type = FXT_BLOB_DATA, .payload = {&stored, sizeof stored}}};
    fxt_write(writer, &blob);
    blob.blob.type = FXT_BLOB_PERFETTO;
    blob.blob.payload = packets;
    fxt_write(writer, &blob);

    GByteArray *arrays[] = {out->trace, out->packet, out->part, out->entry, out->item};
    for (unsigned i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_byte_array_unref(arrays[i]);
}
