#include "libprofile/unwind/stub_rules.h"

#include <string.h>

#include "libprofile/arch/unwinding.h"
#include "libprofile/sys/stub_areas.h"
#include "protocol/unwind/stub_rows.h"

/* The function of a hop may have been passed over, so the jump itself is looked for. */
static bool is_hop_target(int area, const struct eh_frame_header *hops, uint64_t address)
{
    enum { JUMP_BYTES = 5 };
    int32_t distance;

    if (!is_start_of_entry(hops, address))
        return false;
    memcpy(&distance, (const char *)address + 1, sizeof distance);
    return stub_area_at(address + JUMP_BYTES + (uint64_t)(int64_t)distance) == area;
}

bool stub_tables_at(uint64_t address, struct unwind_tables *tables)
{
    int area = stub_area_of_module_at(address);
    const bool is_in_module = area >= 0;

    if ((!is_in_module && (area = stub_area_at(address)) < 0) || !stub_area_pin(area, address))
        return false;
    const struct plan_header *plan = stub_area_plan(area);
    const struct published_range *range =
        is_in_module ? &stub_area(area)->module : &stub_area(area)->stubs;
    *tables = (struct unwind_tables){range->start, range->end,
                                     (const char *)plan +
                                         (is_in_module ? plan->hop_index : plan->frame_index)};
    const bool is_found = !is_in_module || is_hop_target(area, tables->header, address);
    stub_area_unpin(area);
    return is_found;
}

bool stub_rule_for(uint64_t return_address, struct unwind_rule *rule)
{
    struct unwind_tables tables;

    if (!stub_tables_at(return_address - 1, &tables))
        return false;
    const struct stub_row row = stub_row_at(tables.header, return_address - 1);

    *rule =
        (struct unwind_rule){row.address ? UNWIND_STUB : UNWIND_NO_FURTHER, false, row.stack_bytes,
                             (int32_t)(row.address + (LINK_REGISTER >= 0) - return_address),
                             row.has_saved_link ? -(int32_t)sizeof(uint64_t) : 0};
    return true;
}
