#include "planner/output/stub_frames.h"

#include <dwarf.h>

/* The fields of an FDE, after its length and its CIE. */
enum { FDE_START = 8, FDE_SIZE = 12 };

enum { DATA_ALIGNMENT = -8, MAX_SHORT_ADVANCE = 63 };

struct index_entry {
    uint32_t stubs, description; /* offsets in the plan and in the section */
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
                                   g_array_new(false, false, sizeof(struct index_entry))};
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

    buffer_set_32(&frames->section, entry.description + FDE_SIZE, offset - entry.stubs);
    end_entry(&frames->section, entry.description);
}

void stub_frames_finish(struct stub_frames *frames, uint32_t offset, struct plan_buffer *index)
{
    buffer_put_32(&frames->section, 0); /* ends the section */
    const uint32_t index_offset = offset + buffer_size(&frames->section);

    PUT_BYTES(index, 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
              DW_EH_PE_datarel | DW_EH_PE_sdata4);
    buffer_put_32(index, offset - (index_offset + buffer_size(index)));
    buffer_put_32(index, frames->descriptions->len);
    for (guint i = 0; i < frames->descriptions->len; i++) {
        const struct index_entry entry = g_array_index(frames->descriptions, struct index_entry, i);
        buffer_set_32(&frames->section, entry.description + FDE_START,
                      entry.stubs - (offset + entry.description + FDE_START));
        buffer_put_32(index, entry.stubs - index_offset);
        buffer_put_32(index, offset + entry.description - index_offset);
    }
}
