#include "planner/output/stub_frames.h"

#include <dwarf.h>

/* The fields of an FDE, after its length and its CIE. */
enum { FDE_START = 8, FDE_SIZE = 12 };

enum { DATA_ALIGNMENT = -8, MAX_SHORT_ADVANCE = 63 };

struct index_entry {
    uint32_t start;       /* an offset in the plan, or the address of a hop's target */
    uint32_t description; /* an offset in the section */
};

struct hop_target {
    struct code_range jump;
    uint32_t origin;
};

/* Zeros are no-ops. */
static void end_entry(struct plan_buffer *section, uint32_t start)
{
    buffer_align(section, sizeof(uint32_t));
    buffer_set_32(section, start, buffer_size(section) - start - (uint32_t)sizeof(uint32_t));
}

void stub_frames_init(struct stub_frames *frames, const struct frame_format *format)
{
    const char *augmentation = format->is_signal_frame ? "zRS" : "zR";
    struct plan_buffer *section = &frames->section;

    *frames = (struct stub_frames){buffer_new(), format,
                                   g_array_new(false, false, sizeof(struct index_entry)),
                                   g_array_new(false, false, sizeof(struct hop_target))};
    buffer_put_32(section, 0); /* the length */
    buffer_put_32(section, 0); /* it is a CIE */
    PUT_BYTES(section, 1);     /* the version */
    buffer_put(section, augmentation, strlen(augmentation) + 1);
    PUT_BYTES(section, 1, DATA_ALIGNMENT & 0x7f, format->address_register);
    PUT_BYTES(section, 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4);
    PUT_BYTES(section, DW_CFA_def_cfa, format->stack_register, 0);
    end_entry(section, 0);
}

void stub_frames_clear(struct stub_frames *frames)
{
    buffer_free(&frames->section);
    g_array_unref(frames->descriptions);
    g_array_unref(frames->hop_targets);
}

void stub_frames_begin(struct stub_frames *frames, uint32_t offset)
{
    struct plan_buffer *section = &frames->section;
    const struct index_entry entry = {offset, buffer_size(section)};

    g_array_append_val(frames->descriptions, entry);
    buffer_put_32(section, 0);
    buffer_put_32(section, buffer_size(section)); /* how far back the CIE is */
    buffer_put_32(section, 0);
    buffer_put_32(section, 0);
    PUT_BYTES(section, 0); /* the size of the augmentation */
    frames->offset = offset;
    frames->state = (struct stub_state){.address = UINT32_MAX};
}

static void advance(struct stub_frames *frames, uint32_t offset)
{
    const uint32_t distance = offset - frames->offset;

    if (distance > MAX_SHORT_ADVANCE) {
        PUT_BYTES(&frames->section, DW_CFA_advance_loc4);
        buffer_put_32(&frames->section, distance);
    } else if (distance > 0) {
        PUT_BYTES(&frames->section, (uint8_t)(DW_CFA_advance_loc | distance));
    }
    frames->offset = offset;
}

void stub_frames_describe(struct stub_frames *frames, uint32_t offset, struct stub_state state)
{
    const struct frame_format *format = frames->format;
    struct plan_buffer *section = &frames->section;

    if (state.address != frames->state.address) {
        advance(frames, offset);
        PUT_BYTES(section, DW_CFA_val_expression, format->address_register, 1 + sizeof(uint64_t),
                  DW_OP_const8u);
        buffer_put_address(section, state.address + !format->is_signal_frame);
    }
    if (state.stack_bytes != frames->state.stack_bytes) {
        advance(frames, offset);
        PUT_BYTES(section, DW_CFA_def_cfa_offset_sf, state.stack_bytes / DATA_ALIGNMENT & 0x7f);
    }
    if (state.has_saved_link != frames->state.has_saved_link) {
        advance(frames, offset);
        if (state.has_saved_link)
            PUT_BYTES(section, DW_CFA_offset | format->link_register, 1);
        else
            PUT_BYTES(section, DW_CFA_same_value, format->link_register);
    }
    frames->state = state;
}

void stub_frames_end(struct stub_frames *frames, uint32_t offset)
{
    const struct index_entry entry =
        g_array_index(frames->descriptions, struct index_entry, frames->descriptions->len - 1);

    buffer_set_32(&frames->section, entry.description + FDE_SIZE, offset - entry.start);
    end_entry(&frames->section, entry.description);
}

void stub_frames_add_hop(struct stub_frames *frames, uint32_t origin, struct code_range target)
{
    g_array_append_vals(frames->hop_targets, &(struct hop_target){target, origin}, 1);
}

static int compare_hop_targets(const void *left, const void *right)
{
    const struct hop_target *a = left, *b = right;

    return (a->jump.start > b->jump.start) - (a->jump.start < b->jump.start);
}

static void describe_hop_targets(struct stub_frames *frames)
{
    g_array_sort(frames->hop_targets, compare_hop_targets);
    for (guint i = 0; i < frames->hop_targets->len; i++) {
        const struct hop_target hop = g_array_index(frames->hop_targets, struct hop_target, i);
        stub_frames_begin(frames, hop.jump.start);
        stub_frames_describe(frames, hop.jump.start, (struct stub_state){hop.origin});
        stub_frames_end(frames, hop.jump.end);
    }
}

/* Appends an .eh_frame_hdr, and fills in where each of its descriptions starts. */
static void write_index(struct stub_frames *frames, uint32_t offset, struct plan_table entries,
                        bool is_in_module, struct plan_buffer *index)
{
    const uint32_t indexes = offset + buffer_size(&frames->section);
    const uint32_t base = indexes + buffer_size(index);

    PUT_BYTES(index, 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
              DW_EH_PE_datarel | DW_EH_PE_sdata4);
    buffer_put_32(index, offset - (indexes + buffer_size(index)));
    buffer_put_32(index, entries.count);
    for (uint32_t i = entries.offset; i < entries.offset + entries.count; i++) {
        const struct index_entry entry = g_array_index(frames->descriptions, struct index_entry, i);
        const uint32_t field = entry.description + FDE_START;
        if (is_in_module) {
            buffer_relocate(&frames->section, field, PLAN_TO_MODULE);
            buffer_relocate(index, buffer_size(index), PLAN_TO_MODULE);
        }
        buffer_set_32(&frames->section, field, entry.start - (offset + field));
        buffer_put_32(index, entry.start - base);
        buffer_put_32(index, offset + entry.description - base);
    }
}

uint32_t stub_frames_finish(struct stub_frames *frames, uint32_t offset, struct plan_buffer *index)
{
    const uint32_t stub_count = frames->descriptions->len;

    describe_hop_targets(frames);
    buffer_put_32(&frames->section, 0); /* ends the section */
    write_index(frames, offset, (struct plan_table){0, stub_count}, false, index);
    const uint32_t hop_index = buffer_size(index);
    write_index(frames, offset, (struct plan_table){stub_count, frames->hop_targets->len}, true,
                index);
    return hop_index;
}
