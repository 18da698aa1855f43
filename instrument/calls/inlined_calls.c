#include "instrument/calls/inlined_calls.h"

#include "base/hash.h"
#include "libprofile/process/process.h"

enum { SITE_BITS = 12, SITE_PROBES = 8, SITE_CALL_BITS = 16, SITE_CALL_MASK = 0xffff };

/* Each is a site's address, shifted left, and the most calls that can be alive in its
 * frame. */
static _Atomic uint64_t sites[1 << SITE_BITS];

static _Atomic uint64_t *entry_for(uint64_t site)
{
    const size_t home = hash_index(site, SITE_BITS);

    for (size_t i = 0; i < SITE_PROBES; i++) {
        _Atomic uint64_t *entry = &sites[(home + i) % (1 << SITE_BITS)];
        const uint64_t value = *entry;
        if (value == 0 || value >> SITE_CALL_BITS == site)
            return entry;
    }
    return &sites[home];
}

static uint32_t ask_manager(uint64_t site, bool is_entry, uint32_t count)
{
    uint32_t answer = 0;

    if (count > 1)
        process_request(REQUEST_LIVE_CALLS, &site, sizeof site, &answer, sizeof answer);
    if (answer > 0 && is_entry)
        answer--;
    return answer > 0 && answer < count ? answer : count;
}

/* Unwound calls pile up in a frame that catches repeatedly. If a function appears twice, its first
 * call must be over. */
static uint32_t calls_before_repeat(const struct shadow_frame *calls, uint32_t count)
{
    for (uint32_t first = 1; first < count; first++)
        for (uint32_t again = first + 1; again < count; again++)
            if (calls[first].function == calls[again].function)
                return first;
    return count;
}

uint32_t inlined_calls_alive(uint64_t site, bool is_entry, const struct shadow_frame *calls,
                             uint32_t count)
{
    _Atomic uint64_t *entry = entry_for(site);
    const uint64_t known = *entry;
    uint32_t live = known & SITE_CALL_MASK;

    if (known >> SITE_CALL_BITS != site) {
        live = ask_manager(site, is_entry, count);
    } else if (count > live) {
        const uint32_t unrepeated = calls_before_repeat(calls, count);
        live = unrepeated < live ? unrepeated : live;
    }
    if ((site << SITE_CALL_BITS | live) != known)
        *entry = site << SITE_CALL_BITS | live;
    return live < count ? live : count;
}
