#include "libprofile/sys/stub_areas.h"

#include "protocol/kernel.h"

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

/* It counts itself and then reads the ranges. stub_area_remove clears them and then reads the
 * count, so one always sees the other. */
bool stub_area_pin(int index, uint64_t address)
{
    areas[index].readers++;
    if (range_has(&areas[index].stubs, address) || range_has(&areas[index].module, address))
        return true;
    stub_area_unpin(index);
    return false;
}

void stub_area_unpin(int index)
{
    areas[index].readers--;
}

int stub_area_vacancy(void)
{
    for (int index = 0; index < MAX_STUB_AREAS; index++)
        if (!areas[index].stubs.end && areas[index].readers == 0)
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

bool stub_area_remove(int index)
{
    enum { WAIT_NS = 100000, MAX_WAITS = 100 };

    atomic_store(&areas[index].module.end, 0);
    atomic_store(&areas[index].stubs.end, 0);
    for (int waited = 0; waited < MAX_WAITS; waited++) {
        if (areas[index].readers == 0)
            return true;
        KERNEL(nanosleep, &(struct timespec){.tv_nsec = WAIT_NS});
    }
    return false;
}
