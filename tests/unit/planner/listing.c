#include "tests/unit/planner/listing.h"

#include <inttypes.h>
#include <string.h>

#include "tests/unit/planner/steps.h"

struct listing {
    GString *text;
    const struct sample *sample;
    struct loaded_plan plan;
};

/* As the nearest label before it, and the distance from there. */
static void put_address(const struct listing *listing, const char *prefix, uint64_t address)
{
    const struct label *nearest = &(struct label){"0", 0};

    FOR_EACH_LABEL (label, &listing->sample->assembly)
        if (*label->name != '@' && label->address <= address && label->address > nearest->address)
            nearest = label;
    g_string_append_printf(listing->text, "%s%s", prefix, nearest->name);
    if (address > nearest->address)
        g_string_append_printf(listing->text, "+%" PRIu64, address - nearest->address);
}

static void put_shape(const struct listing *listing, const struct step *step)
{
    if (listing->plan.module->machine == EM_AARCH64) {
        struct byte_cursor word = {step->shape, step->shape + 4};
        g_string_append_printf(listing->text, " %08" PRIx64, bytes_fixed(&word, 4));
        if (step->uses_target)
            put_address(listing, ">", step->target);
        return;
    }
    for (unsigned i = 0; i < step->shape_size; i++) {
        if (step->uses_target && i == step->field) {
            put_address(listing, " >", step->target);
            i += 3;
        } else {
            g_string_append_printf(listing->text, " %02x", step->shape[i]);
        }
    }
}

static void put_hook(const struct listing *listing, const struct hook_steps *steps)
{
    static const char *const NAMES[] = {" ENTER", " EXIT", " JUMP("};

    g_string_append(listing->text, NAMES[steps->hook]);
    if (steps->frame_bytes)
        g_string_append_printf(listing->text, "+%d", steps->frame_bytes);
    if (steps->hook != STUB_HOOK_JUMP)
        return;
    const struct step push = step_at(&listing->plan, steps->push);
    put_shape(listing, &push);
    for (unsigned i = 0; i < PLAN_FUNCTION_PARTS && steps->parts[i].end; i++) {
        put_address(listing, ", ", steps->parts[i].start);
        put_address(listing, "-", steps->parts[i].end);
    }
    g_string_append(listing->text, " )");
}

static void put_patches_to(const struct listing *listing, const struct plan_function *function,
                           uint64_t stub)
{
    const struct plan_patch *first = listing->plan.patches + function->first_patch;

    for (const struct plan_patch *patch = first; patch < first + function->patch_count; patch++) {
        const struct step step = step_of_patch(&listing->plan, patch);
        if (step.target != stub)
            continue;
        g_string_append(listing->text, " ");
        for (const struct plan_patch *hop = first; hop < first + function->patch_count; hop++) {
            if (step_of_patch(&listing->plan, hop).target == patch->address) {
                put_address(listing, "", hop->address);
                g_string_append(listing->text, hop->is_permanent ? "!~" : "~");
            }
        }
        put_address(listing, "", patch->address);
        g_string_append(listing->text, patch->is_permanent      ? "!:"
                                       : step.flow == STEP_CALL ? "(call):"
                                                                : ":");
    }
}

/* Returns the address of the next. */
static uint64_t put_instruction(const struct listing *listing, uint64_t address, uint64_t *skip_end)
{
    struct step step = step_at(&listing->plan, address);
    struct hook_steps steps;

    if (hook_steps_at(&listing->plan, address, &steps)) {
        put_hook(listing, &steps);
        return address + steps.size;
    }
    cr_assert(step.size, "a stub cannot be decoded: %s", listing->text->str);
    if (step.flow == STEP_BRANCH) {
        step.shape[step.shape_size == 4 && step.shape[3] != 0x54 ? 3 : 0] ^= 1;
        g_string_append(listing->text, " if");
        put_shape(listing, &step);
        g_string_append(listing->text, " {");
        *skip_end = step.target;
    } else if (step.flow == STEP_JUMP && is_in_stubs(&listing->plan, step.target)) {
        put_address(listing, " jump '", loaded_plan_unwind(&listing->plan, step.target).address);
    } else if (step.flow == STEP_JUMP) {
        put_address(listing, " jump ", step.target);
    } else {
        put_shape(listing, &step);
    }
    if (address + step.size == *skip_end)
        g_string_append(listing->text, " }");
    return address + step.size;
}

/* Its stubs are all that one FDE describes. */
static void put_function(const struct listing *listing, const struct plan_function *function)
{
    const struct plan_patch *last =
        &listing->plan.patches[function->first_patch + function->patch_count - 1];
    const uint64_t inside = step_of_patch(&listing->plan, last).target;
    const struct range stubs = *(struct range *)ranges_find(listing->plan.descriptions, inside);

    for (uint64_t address = stubs.start, skip_end = 0; address < stubs.start + stubs.size;) {
        put_patches_to(listing, function, address);
        address = put_instruction(listing, address, &skip_end);
    }
    if (function->interdependent.end) {
        put_address(listing, " [", function->interdependent.start);
        put_address(listing, ",", function->interdependent.end);
        g_string_append(listing->text, ")");
    }
    g_string_append(listing->text, " |");
}

const char *listing_of(uint16_t machine, const char *text)
{
    g_autoptr(GString) items = g_string_new(NULL);
    struct sample sample = sample_plan(machine, text);
    struct listing listing = {items, &sample};

    if (sample.plan->bytes) {
        cr_assert_null(loaded_plan_init(&listing.plan, sample.module, sample.plan->bytes));
        cr_assert_eq(listing.plan.header->functions.count, sample.plan->patched);
        for (unsigned i = 0; i < sample.plan->patched; i++)
            put_function(&listing, &listing.plan.functions[i]);
        loaded_plan_clear(&listing.plan);
    }
    for (guint i = 0; i < sample.plan->unpatched->len; i++) {
        const struct unpatched_function function =
            g_array_index(sample.plan->unpatched, struct unpatched_function, i);
        put_address(&listing, " ", function.address);
        g_string_append_printf(items, ": %s |", function.reason);
    }
    sample_clear(&sample);
    g_string_truncate(items, MAX(items->len, 2) - 2);
    return g_intern_string(g_strchug(items->str));
}
