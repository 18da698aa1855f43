/* The libFuzzer target for the planner. Any file must be safe to plan, and its plan must be sound.
 */
#include "planner/planner.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "planner/input/elf_module.h"
#include "tests/unit/planner/plan_check.h"

/* The checker takes time for each byte from the first section of code to the last. */
enum { MAX_CHECKED_BYTES = 1 << 16 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check(const struct elf_image *image, GBytes *plan)
{
    struct module_code *module = elf_module_read(image, NULL);
    const char *fault =
        module->end - module->start <= MAX_CHECKED_BYTES ? plan_check(module, plan, false) : NULL;

    /* g_error would end it with SIGTRAP, on which libFuzzer does not save the input. */
    g_assert_cmpstr(fault, ==, NULL);
    module_code_free(module);
}

/* The file's last bytes stand for what its symbols would say. */
static GArray *symbols_from(const uint8_t *data, size_t size)
{
    GArray *symbols = g_array_new(false, false, sizeof(struct function_symbol));

    for (size_t i = size - MIN(size, 8); i + 1 < size; i += 2)
        g_array_append_val(symbols, ((struct function_symbol){
                                        {data[i] + (data[i + 1] >> 1 << 8), 1}, data[i + 1] & 1}));
    ranges_sort(symbols);
    return symbols;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GArray) symbols = symbols_from(data, size);
    g_autoptr(GError) error = NULL;
    const int file = memfd_create("input", 0);

    if (file < 0 || write(file, data, size) != (ssize_t)size)
        abort();
    struct elf_image *image = elf_image_from_fd(file, "input");
    close(file);
    if (!image)
        return 0;
    struct plan *plan = plan_new(&(struct plan_request){image, symbols, .threads = 1}, &error);
    g_assert(plan || *error->message);
    if (plan && plan->bytes)
        check(image, plan->bytes);
    g_clear_pointer(&plan, plan_free);
    elf_image_free(image);
    return 0;
}
