#include "libprofile/patch/plan_loading.h"

#include <string.h>
#include <sys/mman.h>

#include "libprofile/arch/relocations.h"
#include "libprofile/sys/memory.h"
#include "protocol/kernel.h"

/* Addresses are tried at multiples of this, which is a multiple of any page size. */
enum { PLACE_ALIGNMENT = 64 << 10, PLACES_TO_TRY = 256 };

/* Where a stub area may start. */
struct places {
    uint64_t lowest, highest;
};

static void *map_if_within(uint64_t hint, size_t size, struct places places)
{
    void *area = kernel_address(KERNEL(mmap, hint & -(uint64_t)PLACE_ALIGNMENT, size,
                                       PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1));

    if (!area || ((uint64_t)area >= places.lowest && (uint64_t)area <= places.highest))
        return area;
    KERNEL(munmap, area, size);
    return NULL;
}

/* The kernel's own choice is near the libraries. Above an executable lies its heap, so there the
 * search starts as far away as a jump reaches. */
static void *map_near(uint64_t module, struct code_range reach, size_t size)
{
    const uint64_t start = module + reach.start, end = module + reach.end;
    const uint64_t step = JUMP_REACH / PLACES_TO_TRY;

    if (end - start + size >= JUMP_REACH)
        return NULL;
    const struct places places = {end > JUMP_REACH ? end - JUMP_REACH + 1 : 0,
                                  start + JUMP_REACH - size - 1};
    void *area = map_if_within(0, size, places);

    for (uint64_t below = size; !area && below + places.lowest + PLACE_ALIGNMENT < start;
         below += below < step ? below / 2 + PLACE_ALIGNMENT : step)
        area = map_if_within(start - below, size, places);
    for (uint64_t hint = places.highest; !area && hint > end && hint > step; hint -= step)
        area = map_if_within(hint, size, places);
    return area;
}

static void add_to_address(char *field, uint64_t amount)
{
    uint64_t address;

    memcpy(&address, field, sizeof address);
    address += amount;
    memcpy(field, &address, sizeof address);
}

static void add_to_jump(char *field, uint64_t distance)
{
    uint32_t word;

    memcpy(&word, field, sizeof word);
    word = displacement_plus(word, (uint32_t)distance);
    memcpy(field, &word, sizeof word);
}

static void relocate(char *area, const struct plan_header *plan, uint64_t bias)
{
    const uint32_t *relocations = (const uint32_t *)((const char *)plan + plan->relocations.offset);

    for (uint32_t i = 0; i < plan->relocations.count; i++) {
        char *field = area + (relocations[i] >> PLAN_KIND_BITS);
        switch (relocations[i] % PLAN_RELOCATION_KINDS) {
        case PLAN_TO_MODULE:
            add_to_jump(field, bias - (uint64_t)area);
            break;
        case PLAN_TO_STUB:
            add_to_jump(field, (uint64_t)area - bias);
            break;
        case PLAN_MODULE_ADDRESS:
            add_to_address(field, bias);
            break;
        default:
            add_to_address(field, (uint64_t)area);
        }
    }
}

static struct loaded_plan load(const struct plan_header *plan, uint64_t bias,
                               const void *const hooks[STUB_HOOKS])
{
    const size_t size = plan->relocations.offset;
    char *area = map_near(bias, plan->reach, size);

    if (!area)
        return (struct loaded_plan){PATCH_NO_ROOM};
    struct plan_header *header = memcpy(area, plan, size);
    relocate(area, plan, bias);
    memcpy(header->hooks, hooks, sizeof header->hooks);
    __builtin___clear_cache(area, area + size);
    if (KERNEL(mprotect, area, size, PROT_READ | PROT_EXEC) == 0)
        return (struct loaded_plan){PATCH_DONE, header, size};
    KERNEL(munmap, area, size);
    return (struct loaded_plan){PATCH_FORBIDDEN};
}

struct loaded_plan plan_load(const struct plan_grant *grant, uint64_t bias,
                             const void *const hooks[STUB_HOOKS])
{
    struct loaded_plan loaded = {PATCH_NO_ROOM};
    struct plan_header *plan = grant->size >= sizeof *plan && grant->size <= MAX_PLAN_BYTES
                                   ? shared_memory_map(grant->offset, block_size(grant->size))
                                   : NULL;

    if (!plan)
        return loaded;
    /* Other processes will run this too, so no stray store of this one's may change it. */
    KERNEL(mprotect, plan, block_size(grant->size), PROT_READ);
    loaded = load(plan, bias, hooks);
    shared_memory_unmap(plan, block_size(grant->size));
    return loaded;
}
