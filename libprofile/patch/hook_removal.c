#include "libprofile/patch/hook_removal.h"

#include <errno.h>
#include <string.h>

#include "base/hash.h"
#include "libprofile/patch/code_lock.h"
#include "libprofile/process/process.h"
#include "libprofile/sys/clock.h"
#include "libprofile/sys/code_protection.h"
#include "libprofile/sys/memory.h"
#include "libprofile/sys/side_stack.h"
#include "protocol/hook_sites.h"

enum { TRIED_BITS = 15, TRIED_ENTRIES = 1 << TRIED_BITS };

/* The code lock guards it. A fork wipes it, since another thread may have been changing it. */
struct patcher {
    bool is_refused;
    uint32_t unloads_seen, tried_count;
    uint64_t readable_pages[2]; /* the last that were tested, of code and of pointers */
    struct {
        uint64_t page;
        bool is_writable;
    } open;
    struct hook_sites_answer answer;
    uint32_t tried[TRIED_ENTRIES];
};

static _Atomic uint32_t unloads;

static struct patcher *get_patcher(void)
{
    static void *_Atomic only;

    return private_memory_once(&only, sizeof(struct patcher));
}

static bool is_first_try(struct patcher *patcher, uint64_t function, uint64_t return_address)
{
    const uint64_t hash = hash_mix(function << 20 ^ return_address);
    const uint32_t fingerprint = (uint32_t)(hash >> 16) | 1;
    size_t index = hash >> (64 - TRIED_BITS);

    if (patcher->unloads_seen != unloads || patcher->tried_count > TRIED_ENTRIES / 2) {
        patcher->unloads_seen = unloads;
        patcher->tried_count = 0;
        memset(patcher->tried, 0, sizeof patcher->tried);
    }
    for (; patcher->tried[index]; index = (index + 1) % TRIED_ENTRIES)
        if (patcher->tried[index] == fingerprint)
            return false;
    patcher->tried[index] = fingerprint;
    patcher->tried_count++;
    return true;
}

static uint64_t page_of(uint64_t address)
{
    return address & -(uint64_t)CODE_PAGE_BYTES;
}

static bool is_readable(uint64_t *known_page, uint64_t address)
{
    const uint64_t page = page_of(address);

    if (page != *known_page && !memory_is_readable(page))
        return false;
    *known_page = page;
    return true;
}

static void close_page(struct patcher *patcher)
{
    code_restore_protection();
    memset(&patcher->open, 0, sizeof patcher->open);
}

/* The page stays executable throughout. If the program has made it writable, it is left so. */
static bool open_page(struct patcher *patcher, uint64_t page)
{
    if (page == patcher->open.page)
        return patcher->open.is_writable;
    close_page(patcher);
    patcher->open.page = page;
    patcher->open.is_writable = memory_is_writable(page) || code_unprotect(page);
    if (!patcher->open.is_writable)
        process_add_diagnostic("hooks were not patched out: the program's code may not be changed",
                               0);
    return patcher->open.is_writable;
}

/* The function that the site passes to its hook, or 0 if that cannot be read. */
static uint64_t function_of(struct patcher *patcher, const struct hook_site *site)
{
    const uint64_t address = patcher->answer.bias + site->function;

    if (!site->is_indirect)
        return address;
    return address % sizeof address == 0 && is_readable(&patcher->readable_pages[1], address)
               ? *(const uint64_t *)address
               : 0;
}

/* False if the site has been changed, whether by us, a debugger or the program. */
static bool is_as_in_file(struct patcher *patcher, const struct hook_site *site,
                          const uint8_t *code)
{
    return is_readable(&patcher->readable_pages[0], (uint64_t)code) &&
           is_readable(&patcher->readable_pages[0], (uint64_t)code + site->operand_size) &&
           *code == site->opcode && memcmp(code + 1, site->operand, site->operand_size) == 0;
}

static void patch_sites(struct patcher *patcher, const struct action_table *table)
{
    const struct hook_sites_answer *answer = &patcher->answer;

    memset(patcher->readable_pages, 0, sizeof patcher->readable_pages);
    for (const struct hook_site *site = answer->sites; site < answer->sites + answer->count;
         site++) {
        uint8_t *code = (uint8_t *)(answer->bias + site->address);
        if (action_of(table, function_of(patcher, site)) & ACTION_PERMANENT &&
            is_as_in_file(patcher, site, code) && open_page(patcher, page_of((uint64_t)code)))
            __atomic_store_n(code, site->idle_opcode, __ATOMIC_RELAXED);
    }
    close_page(patcher);
}

/* The manager refuses if it cannot be sure that our system calls are allowed. */
static void patch_function(struct patcher *patcher, const struct action_table *table,
                           uint64_t address)
{
    struct hook_sites_request request = {address, .tid = process_thread_to_patch()};
    struct hook_sites_answer *answer = &patcher->answer;

    do {
        patcher->is_refused = process_request(REQUEST_HOOK_SITES, &request, sizeof request, answer,
                                              sizeof *answer) != sizeof *answer;
        if (patcher->is_refused || answer->count > HOOK_SITES_IN_ANSWER ||
            answer->checksum != hook_sites_checksum(answer))
            return;
        patch_sites(patcher, table);
        request.first += answer->count;
    } while (answer->count == HOOK_SITES_IN_ANSWER);
}

struct patch_attempt {
    struct patcher *patcher;
    const struct action_table *table;
    uint64_t function, return_address;
    uint64_t began; /* the result */
};

static void attempt_patch(void *argument)
{
    struct patch_attempt *attempt = argument;
    struct patcher *patcher = attempt->patcher;

    if (!code_lock_try())
        return;
    if (is_first_try(patcher, attempt->function, attempt->return_address)) {
        attempt->began = ticks_after_now();
        patch_function(patcher, attempt->table, attempt->return_address - 1);
    }
    code_lock_release();
}

uint64_t hook_removal_try(const struct action_table *table, uint64_t function,
                          uint64_t return_address)
{
    struct patch_attempt attempt = {get_patcher(), table, function, return_address};

    if (attempt.patcher && !attempt.patcher->is_refused)
        side_stack_run(attempt_patch, &attempt);
    return attempt.began;
}

void hook_removal_forget(void)
{
    unloads++;
}
