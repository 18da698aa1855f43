/* Plans each module, and checks the plan. It also compares the frame sizes that the planner has
 * read with libdw's. Prints how many functions are patched and left alone, or else the first fault.
 * usage: check_plan FILE... */
#include <elfutils/libdw.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "planner/input/elf_module.h"
#include "planner/planner.h"
#include "tests/unit/planner/plan_check.h"

static bool libdw_agrees(Dwarf_CFI *frames, uint16_t machine, uint32_t address, int32_t size)
{
    const bool is_x86_64 = machine == EM_X86_64;
    Dwarf_Frame *frame;
    Dwarf_Op room[3], *cfa, *caller;
    size_t cfa_count, caller_count;

    if (dwarf_cfi_addrframe(frames, address, &frame) != 0)
        return size == FRAME_UNKNOWN;
    /* libdw takes any but the usual column of aarch64 to be undefined at first. */
    const int column = dwarf_frame_info(frame, NULL, NULL, NULL);
    const bool is_known = dwarf_frame_cfa(frame, &cfa, &cfa_count) == 0 && cfa_count == 1 &&
                          cfa->number == (is_x86_64 ? 7 : 31) &&
                          dwarf_frame_register(frame, column, room, &caller, &caller_count) == 0 &&
                          (caller_count > 0 || !caller || (!is_x86_64 && column != 30));
    const int64_t expected = is_known ? (int64_t)cfa->number2 - (is_x86_64 ? 8 : 0) : FRAME_UNKNOWN;
    free(frame);
    return size == MAX(expected, FRAME_UNKNOWN);
}

static char *check_frames(const struct module_code *module, const struct elf_image *image)
{
    Dwarf_CFI *frames = dwarf_getcfi_elf(image->elf);
    char *fault = NULL;

    for (guint i = 0; i < module->frame_rows->len && !fault; i++) {
        const struct frame_row row = g_array_index(module->frame_rows, struct frame_row, i);
        if (!libdw_agrees(frames, module->machine, row.address, row.size))
            fault = g_strdup_printf("libdw has no frame of %d bytes at %x", row.size, row.address);
    }
    dwarf_cfi_end(frames);
    return fault;
}

/* Returns the fault, or NULL. */
static char *check_image(const struct elf_image *image)
{
    g_autoptr(GArray) symbols = g_array_new(false, false, sizeof(struct function_symbol));
    g_autoptr(GError) error = NULL;
    struct module_code *module = elf_module_read(image, &error);
    struct plan *plan =
        module ? plan_for_code(module, &(struct plan_request){.symbols = symbols, .threads = 2},
                               &error)
               : NULL;
    char *fault = plan ? check_frames(module, image) : g_strdup(error->message);

    if (plan && !fault && plan->bytes)
        fault = plan_check(module, plan->bytes, true);
    if (plan && !fault)
        printf("%u %u %s\n", plan->patched, plan->unpatched->len, image->path);
    g_clear_pointer(&plan, plan_free);
    g_clear_pointer(&module, module_code_free);
    return fault;
}

int main(int argc, char **argv)
{
    int status = 0;

    for (int i = 1; i < argc; i++) {
        struct elf_image *image = elf_image_open(argv[i]);
        g_autofree char *fault =
            image ? check_image(image) : g_strdup(elf_image_open_failure(errno));
        if (fault) {
            fprintf(stderr, "%s: %s\n", argv[i], fault);
            status = 1;
        }
        elf_image_free(image);
    }
    return status;
}
