#include "libprofile/patch/patching.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "libprofile/process/process.h"
#include "libprofile/sys/clock.h"
#include "libprofile/sys/memory.h"
#include "libprofile/sys/signals.h"
#include "protocol/hook_sites.h"

enum { PAGE_BYTES = 4096, TRIED_BITS = 15, TRIED_ENTRIES = 1 << TRIED_BITS };

/* A fork wipes it, so that a child does not inherit the lock from a thread that it lacks. */
struct workshop {
    atomic_bool is_busy; /* the lock for the rest */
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

/* Set for as long as we may have a page writable. It survives a fork, as that protection does. */
static _Atomic uint64_t unprotected_page;

static struct workshop *the_workshop(void)
{
    static struct workshop *_Atomic only;
    struct workshop *workshop = atomic_load(&only), *made;

    if (workshop || !(made = private_memory_wiped_on_fork(sizeof *made)))
        return workshop;
    if (!atomic_compare_exchange_strong(&only, &workshop, made))
        KERNEL(munmap, made, sizeof *made);
    return atomic_load(&only);
}

static bool is_first_try(struct workshop *workshop, uint64_t function, uint64_t return_address)
{
    const uint64_t hash = (function << 20 ^ return_address) * UINT64_C(0x9e3779b97f4a7c15);
    const uint32_t mark = (uint32_t)(hash >> 16) | 1;
    size_t index = hash >> (64 - TRIED_BITS);

    if (workshop->unloads_seen != unloads || workshop->tried_count > TRIED_ENTRIES / 2) {
        workshop->unloads_seen = unloads;
        workshop->tried_count = 0;
        memset(workshop->tried, 0, sizeof workshop->tried);
    }
    for (; workshop->tried[index]; index = (index + 1) % TRIED_ENTRIES)
        if (workshop->tried[index] == mark)
            return false;
    workshop->tried[index] = mark;
    workshop->tried_count++;
    return true;
}

static uint64_t page_of(uint64_t address)
{
    return address & -(uint64_t)PAGE_BYTES;
}

/* A futex has the kernel touch a word for us, and report a fault where we would get a signal. */
static bool is_readable(uint64_t *known_page, uint64_t address)
{
    const uint64_t page = page_of(address);

    if (page != *known_page) {
        const long result = KERNEL(futex, page, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0, page);
        if (result != 0 && result != -EAGAIN)
            return false;
    }
    *known_page = page;
    return true;
}

static bool is_writable(uint64_t page)
{
    return KERNEL(futex, page, FUTEX_WAKE_OP_PRIVATE, 0, 0, page,
                  FUTEX_OP(FUTEX_OP_OR, 0, FUTEX_OP_CMP_EQ, 0)) >= 0;
}

static bool unprotect(uint64_t page)
{
    unprotected_page = page;
    if (KERNEL(mprotect, page, PAGE_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC) == 0)
        return true;
    unprotected_page = 0;
    return false;
}

void patching_restore_protection(void)
{
    if (!unprotected_page)
        return;
    KERNEL(mprotect, unprotected_page, PAGE_BYTES, PROT_READ | PROT_EXEC);
    unprotected_page = 0;
}

static void close_page(struct workshop *workshop)
{
    patching_restore_protection();
    memset(&workshop->open, 0, sizeof workshop->open);
}

/* It stays executable throughout. If the program has made it writable, it is left so. */
static bool open_page(struct workshop *workshop, uint64_t page)
{
    if (page == workshop->open.page)
        return workshop->open.is_writable;
    close_page(workshop);
    workshop->open.page = page;
    workshop->open.is_writable = is_writable(page) || unprotect(page);
    if (!workshop->open.is_writable)
        process_note("hooks were not patched out: the program's code may not be changed", 0);
    return workshop->open.is_writable;
}

/* 0 if it cannot be known. */
static uint64_t function_of(struct workshop *workshop, const struct hook_site *site)
{
    const uint64_t address = workshop->answer.bias + site->function;

    if (!site->is_indirect)
        return address;
    return address % sizeof address == 0 && is_readable(&workshop->readable_pages[1], address)
               ? *(const uint64_t *)address
               : 0;
}

/* It is not if we have changed it already, or a debugger or the program has. */
static bool is_as_in_file(struct workshop *workshop, const struct hook_site *site,
                          const uint8_t *code)
{
    return is_readable(&workshop->readable_pages[0], (uint64_t)code) &&
           is_readable(&workshop->readable_pages[0], (uint64_t)code + site->operand_size) &&
           *code == site->opcode && memcmp(code + 1, site->operand, site->operand_size) == 0;
}

static void patch_sites(struct workshop *workshop, const struct action_table *table)
{
    const struct hook_sites_answer *answer = &workshop->answer;

    memset(workshop->readable_pages, 0, sizeof workshop->readable_pages);
    for (const struct hook_site *site = answer->sites; site < answer->sites + answer->count;
         site++) {
        uint8_t *code = (uint8_t *)(answer->bias + site->address);
        if (action_of(table, function_of(workshop, site)) & ACTION_PERMANENT &&
            is_as_in_file(workshop, site, code) && open_page(workshop, page_of((uint64_t)code)))
            __atomic_store_n(code, site->idle_opcode, __ATOMIC_RELAXED);
    }
    close_page(workshop);
}

/* The manager refuses if it cannot vouch for our system calls. */
static void patch_function(struct workshop *workshop, const struct action_table *table,
                           uint64_t address)
{
    struct hook_sites_request request = {address, .tid = (uint32_t)KERNEL(gettid)};
    struct hook_sites_answer *answer = &workshop->answer;

    do {
        workshop->is_refused = process_request(REQUEST_HOOK_SITES, &request, sizeof request, answer,
                                               sizeof *answer) != sizeof *answer;
        if (workshop->is_refused || answer->count > HOOK_SITES_IN_ANSWER ||
            answer->checksum != hook_sites_checksum(answer))
            return;
        patch_sites(workshop, table);
        request.first += answer->count;
    } while (answer->count == HOOK_SITES_IN_ANSWER);
}

uint64_t patching_try(const struct action_table *table, uint64_t function, uint64_t return_address)
{
    struct workshop *workshop = the_workshop();

    if (!workshop || workshop->is_refused)
        return 0;
    uint64_t began = 0;
    const uint64_t mask = signals_block();
    if (!atomic_exchange(&workshop->is_busy, true)) {
        if (is_first_try(workshop, function, return_address)) {
            began = ticks_after_now();
            patch_function(workshop, table, return_address - 1);
        }
        atomic_store(&workshop->is_busy, false);
    }
    signals_restore(mask);
    return began;
}

void patching_forget(void)
{
    unloads++;
}
