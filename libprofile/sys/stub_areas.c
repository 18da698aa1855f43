#include "libprofile/sys/stub_areas.h"

static struct stub_area areas[MAX_STUB_AREAS];
_Atomic unsigned stub_area_count;

/* The end is set last and cleared first. It is read twice, or the start could be of the range that
 * took its place. These loads pair with the stores in set_range and stub_area_remove. */
static bool range_has(const struct published_range *range, uint64_t address)
{
    const uint64_t end = atomic_load(&range->end);

    return address < end && address >= atomic_load(&range->start) &&
           end == atomic_load(&range->end);
}

static void set_range(struct published_range *range, uint64_t start, uint64_t end)
{
    atomic_store(&range->start, start);
    atomic_store(&range->end, end);
}

int stub_area_at(uint64_t address)
{
    int index = (int)stub_area_count - 1;

    while (index >= 0 && !range_has(&areas[index].stubs, address))
        index--;
    return index;
}

int stub_area_of_module_at(uint64_t address)
{
    int index = (int)stub_area_count - 1;

    while (index >= 0 && !range_has(&areas[index].module, address))
        index--;
    return index;
}

const struct stub_area *stub_area(int index)
{
    return &areas[index];
}

int stub_area_vacancy(void)
{
    for (int index = 0; index < MAX_STUB_AREAS; index++)
        if (!areas[index].stubs.end)
            return index;
    return -1;
}

void stub_area_add(int index, uint64_t stubs_start, uint64_t stubs_end, uint64_t module_start,
                   uint64_t module_end)
{
    set_range(&areas[index].stubs, stubs_start, stubs_end);
    set_range(&areas[index].module, module_start, module_end);
    if ((unsigned)index == stub_area_count)
        stub_area_count++;
}

void stub_area_remove(int index)
{
    atomic_store(&areas[index].module.end, 0);
    atomic_store(&areas[index].stubs.end, 0);
}
