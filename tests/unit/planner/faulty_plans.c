/* plan_check notices each kind of fault, in a plan that has been damaged on purpose. */
#include <string.h>

#include "tests/unit/planner/plan_check.h"
#include "tests/unit/planner/x86_64.h"

/* Its patches are at `f`, at `b` and at `e`; then come the hop at `short` and its target. */
#define SAMPLE                                                                                     \
    "48 8b 05 >variable" SYSCALL "b:" BRANCH(r) SYSCALL                                            \
        "e: 31 c0 in: 31 d2 r:" RET "@pointer:" SYSCALL "short: 31 c0" RET                         \
        "@pointer: 0f 0b . cc*5 @data: variable: 00*8"

static struct sample sample;
static uint8_t *bytes;
static size_t size;
static struct plan_header *header;
static struct plan_patch *patches;

static void plan_sample(void)
{
    sample = sample_plan(EM_X86_64, SAMPLE);
    bytes = g_bytes_unref_to_data(g_bytes_ref(sample.plan->bytes), &size);
    header = (struct plan_header *)bytes;
    patches = (struct plan_patch *)(bytes + header->patches.offset);
    cr_assert_eq(header->patches.count, 5);
}

static void free_sample(void)
{
    g_free(bytes);
    sample_clear(&sample);
}

TestSuite(faulty_plan, .init = plan_sample, .fini = free_sample);

static void expect_fault(const char *expected)
{
    g_autoptr(GBytes) damaged = g_bytes_new_static(bytes, size);
    g_autofree char *fault = plan_check(sample.module, damaged, true);

    cr_expect(fault && g_str_has_prefix(fault, expected), "the fault is: %s", fault);
}

static uint8_t *find(const char *wanted)
{
    uint8_t *found = memmem(header + 1, size - sizeof *header, wanted, strlen(wanted));

    cr_assert(found);
    return found;
}

Test(faulty_plan, relocation_outside)
{
    *(uint32_t *)(bytes + header->relocations.offset) = size << PLAN_KIND_BITS;
    expect_fault("a relocation lies outside");
}

Test(faulty_plan, other_original_bytes)
{
    patches[0].original[1]++;
    expect_fault("a patch replaces other bytes");
}

Test(faulty_plan, overlapping_patches)
{
    patches[3] = patches[1];
    expect_fault("two patches overlap");
}

Test(faulty_plan, target_in_a_patch)
{
    g_array_append_val(sample.module->pointers,
                       (uint32_t){assembly_address(&sample.assembly, "in")});
    expect_fault("control comes into a patch");
}

Test(faulty_plan, undeclared_dependence)
{
    ((struct plan_function *)(bytes + header->functions.offset))->interdependent.end =
        patches[2].address;
    expect_fault("patches that depend on each other");
}

Test(faulty_plan, target_of_a_hop_that_is_undone)
{
    patches[4].is_permanent = false;
    expect_fault("a hop leads to no permanent patch");
}

Test(faulty_plan, target_of_a_hop_that_cannot_be_unwound)
{
    bytes[header->hop_index + 8] = 0; /* the count */
    expect_fault("the target of a hop has no unwind table");
}

Test(faulty_plan, permanent_hook)
{
    patches[0].is_permanent = true;
    expect_fault("a permanent patch calls a hook");
}

Test(faulty_plan, missed_exit)
{
    ((struct plan_function *)(bytes + header->functions.offset))->patch_count =
        header->patches.count = 3;
    expect_fault("an exit is not recorded");
}

Test(faulty_plan, wrong_operand)
{
    find("\x48\x8b\x05")[3]++;
    expect_fault("a stub does not do what its instruction does");
}

Test(faulty_plan, wrong_condition)
{
    find("\x74\x05\xe9")[0]++;
    expect_fault("a branch has another condition");
}

Test(faulty_plan, wrong_way_back)
{
    find("\x74\x05\xe9")[8]++;
    expect_fault("a stub ");
}

Test(faulty_plan, wrong_unwind_rule)
{
    find("\x13\x70")[1]++; /* DW_CFA_def_cfa_offset_sf, for the red zone */
    expect_fault("a stub has a wrong unwind rule");
}
