#include "libprofile/unwind/unwind_rules.h"

#include <errno.h>
#include <pthread.h>

#include "libprofile/sys/guard.h"
#include "libprofile/sys/side_stack.h"
#include "libprofile/unwind/stub_rules.h"
#include "protocol/kernel.h"

enum { NEVER_USED, FORGOTTEN };

/* The stride is odd, and large enough to leave the cluster of entries that one module fills. */
enum { MAX_PROBES = 32, PROBE_STRIDE = 4099, MAX_LOCK_ATTEMPTS = 2000, LOCK_RETRY_NS = 50000 };

/* A sample may have interrupted any code, with any lock held, so it waits less. */
enum { MAX_SAMPLE_ATTEMPTS = 100 };

enum purpose { FOR_HOOK, FOR_SAMPLED_CALLER, FOR_INTERRUPTED };

struct unwind_entry unwind_table[1 << UNWIND_TABLE_BITS];
_Atomic uint32_t unwind_rules_epoch;

static atomic_bool has_unwinder;

/* Guards libunwind and additions to the table. take_lock acquires it from the stores of 0 in
 * derive_and_store and after_fork. It holds a pid, because after a fork that bypassed libc its
 * holder may not exist in this process. */
static _Atomic long lock;
static atomic_bool is_held_for_fork;
static _Thread_local volatile bool locked_for_fork;

/* A fork may wait for a lock that the interrupted code holds, so no sample waits for a fork. */
static bool take_lock(enum purpose purpose)
{
    const long pid = KERNEL(getpid);
    const int attempts = purpose == FOR_HOOK ? MAX_LOCK_ATTEMPTS : MAX_SAMPLE_ATTEMPTS;

    for (int attempt = 0; attempt < attempts && !locked_for_fork; attempt++) {
        long holder = 0;
        if (atomic_compare_exchange_strong(&lock, &holder, pid))
            return true;
        if (holder != pid || (purpose != FOR_HOOK && is_held_for_fork))
            break;
        KERNEL(nanosleep, &(struct timespec){.tv_nsec = LOCK_RETRY_NS});
    }
    return false;
}

static void before_fork(void)
{
    if (take_lock(FOR_HOOK))
        is_held_for_fork = locked_for_fork = true;
}

static void after_fork(void)
{
    if (!locked_for_fork)
        return;
    is_held_for_fork = locked_for_fork = false;
    atomic_store(&lock, 0);
}

bool unwind_rules_start(void)
{
    if (!unwinder_load() || pthread_atfork(before_fork, after_fork, after_fork) != 0)
        return false;
    /* Publishes libunwind's functions to the load in unwind_rule_search. */
    atomic_store(&has_unwinder, true);
    return true;
}

/* Returns the address's entry, or else a free one for it, or else NULL. The acquire pairs with the
 * release in derive_and_store. */
static struct unwind_entry *find_entry(uint64_t return_address)
{
    struct unwind_entry *vacant = NULL;
    uint32_t index = unwind_table_home(return_address);

    for (int probe = 0; probe < MAX_PROBES; probe++, index += PROBE_STRIDE) {
        struct unwind_entry *entry = &unwind_table[index % (1 << UNWIND_TABLE_BITS)];
        const uint64_t held = atomic_load_explicit(&entry->return_address, memory_order_acquire);
        if (held == return_address)
            return entry;
        if (held <= FORGOTTEN && !vacant)
            vacant = entry;
        if (held == NEVER_USED)
            break;
    }
    return vacant;
}

struct derivation {
    uint64_t return_address;
    struct unwind_tables tables; /* zeroed if the rule is known without them */
    struct unwind_rule rule;
    enum purpose purpose;
};

static void derive_and_store(struct derivation *derivation)
{
    const uint64_t return_address = derivation->return_address;
    /* The thread that holds the lock for a fork is not using libunwind. */
    const bool needs_lock = !locked_for_fork;

    if (needs_lock && !take_lock(derivation->purpose))
        return;
    if (derivation->tables.header)
        derivation->rule = unwinder_derive_rule(&derivation->tables, return_address);
    struct unwind_entry *entry = find_entry(return_address);
    if (derivation->purpose != FOR_INTERRUPTED && entry &&
        entry->return_address != return_address) {
        entry->rule = derivation->rule;
        /* Pairs with the loads in find_entry and unwind_rule_at_home (unwind_rules.h). */
        atomic_store_explicit(&entry->return_address, return_address, memory_order_release);
    }
    if (needs_lock)
        atomic_store(&lock, 0);
}

static void derive_guarded(void *derivation)
{
    const int saved_errno = errno;
    const bool entered = guard_enter();

    derive_and_store(derivation);
    if (entered)
        guard_leave();
    errno = saved_errno;
}

/* Generated code has no tables, and no unload to tell us when to forget it. */
static void find_and_derive(void *argument)
{
    struct derivation *derivation = argument;

    if (unwinder_recognize_signal_frame(derivation->return_address, &derivation->rule) ||
        unwinder_find_tables(derivation->return_address, &derivation->tables))
        side_stack_run(derive_guarded, derivation);
}

static ALWAYS_INLINE struct unwind_rule search(uint64_t return_address, enum purpose purpose)
{
    const struct unwind_entry *entry = find_entry(return_address);

    if (entry && entry->return_address == return_address)
        return entry->rule;
    struct derivation derivation = {return_address, .rule.kind = UNWIND_NO_FURTHER,
                                    .purpose = purpose};
    if (stub_rule_for(return_address, &derivation.rule))
        return derivation.rule;
    if (atomic_load(&has_unwinder))
        side_stack_run_if_patched(find_and_derive, &derivation);
    return derivation.rule;
}

struct unwind_rule unwind_rule_search(uint64_t return_address)
{
    return search(return_address, FOR_HOOK);
}

struct unwind_rule unwind_rule_for_sample(uint64_t return_address, bool is_interrupted)
{
    return search(return_address, is_interrupted ? FOR_INTERRUPTED : FOR_SAMPLED_CALLER);
}

bool unwind_rule_prove(uint64_t return_address, uint64_t callers_address)
{
    (void)unwind_rule_for(callers_address);
    struct unwind_entry *entry = find_entry(return_address);

    if (!entry || entry->return_address != return_address || !unwind_rule_is_known(callers_address))
        return false;
    __atomic_store_n(&entry->rule.is_proven, true, __ATOMIC_RELAXED);
    return true;
}

bool unwind_rule_is_known(uint64_t return_address)
{
    const struct unwind_entry *entry = find_entry(return_address);

    return entry && entry->return_address == return_address;
}

void unwind_rules_forget(uint64_t start, uint64_t end)
{
    const uint64_t step = 4, span = step << UNWIND_TABLE_BITS;

    /* Every entry for an address in the range lies on a probe sequence that starts at one of
     * these. */
    for (uint64_t address = start; address < end + step && address < start + span;
         address += step) {
        uint32_t index = unwind_table_home(address);
        for (int probe = 0; probe < MAX_PROBES; probe++, index += PROBE_STRIDE) {
            struct unwind_entry *entry = &unwind_table[index % (1 << UNWIND_TABLE_BITS)];
            const uint64_t held = entry->return_address;
            if (held == NEVER_USED)
                break;
            if (held >= start && held <= end)
                entry->return_address = FORGOTTEN;
        }
    }
    /* Pairs with the load in unwind_with_cache (backtrace.c). */
    unwind_rules_epoch++;
}
