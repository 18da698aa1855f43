/* Plans a module without running it, for the tests and the benchmark.
 * usage: plan FILE [THREADS]
 *
 * Prints the functions that are patched and left alone, the bytes of code and of the plan, and the
 * microseconds that planning took. Then comes a line for each function that is left alone. It uses
 * no symbols, as if the file were stripped. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "planner/planner.h"

int main(int argc, char **argv)
{
    g_autoptr(GArray) symbols = g_array_new(false, false, sizeof(struct function_symbol));
    g_autoptr(GError) error = NULL;

    if (argc < 2)
        return 2;
    const int64_t began = g_get_monotonic_time();
    struct elf_image *image = elf_image_open(argv[1]);
    if (!image) {
        fprintf(stderr, "%s: %s\n", argv[1], elf_image_open_failure(errno));
        return 1;
    }
    struct plan *plan = plan_new(
        &(struct plan_request){image, symbols, .threads = argc > 2 ? (unsigned)atoi(argv[2]) : 1},
        &error);
    elf_image_free(image);
    if (!plan) {
        fprintf(stderr, "%s: %s\n", argv[1], error->message);
        return 1;
    }
    printf("%u %u %" PRIu64 " %zu %" PRId64 "\n", plan->patched, plan->unpatched->len,
           plan->code_bytes, plan->bytes ? g_bytes_get_size(plan->bytes) : 0,
           g_get_monotonic_time() - began);
    for (guint i = 0; i < plan->unpatched->len; i++) {
        const struct unpatched_function *function =
            &g_array_index(plan->unpatched, struct unpatched_function, i);
        printf("%" PRIx64 " %s\n", function->address, function->reason);
    }
    plan_free(plan);
    return 0;
}
