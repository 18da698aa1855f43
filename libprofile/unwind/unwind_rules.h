/* For each return address, how to find the caller of its frame. libunwind works that out once (see
 * unwinder.h); from then on a step up the stack is a look-up and two loads, with no lock. */
#ifndef LIBPROFILE_UNWIND_UNWIND_RULES_H
#define LIBPROFILE_UNWIND_UNWIND_RULES_H

#include <stdalign.h>
#include <stdatomic.h>
#include <stddef.h>

#include "libprofile/sys/compiler.h"
#include "libprofile/unwind/unwinder.h"

enum { UNWIND_TABLE_BITS = 16 };

/* The rule is written before the address, and is valid until the address's module is unloaded. */
struct unwind_entry {
    alignas(32) _Atomic uint64_t return_address;
    struct unwind_rule rule;
};

extern INTERNAL struct unwind_entry unwind_table[1 << UNWIND_TABLE_BITS];

/* Changes whenever rules are forgotten. */
extern INTERNAL _Atomic uint32_t unwind_rules_epoch;

/* Where a search starts. Addresses that are close together get entries that are close together, so
 * a small program touches few pages. */
static ALWAYS_INLINE uint32_t unwind_table_home(uint64_t return_address)
{
    return (uint32_t)(return_address >> 2) % (1 << UNWIND_TABLE_BITS);
}

/* The slow path of unwind_rule_for. It derives the rule if the table does not have it. */
struct unwind_rule unwind_rule_search(uint64_t return_address);

/* The rule, if it is where a search starts, or else NULL. The acquire pairs with the release in
 * derive_and_store (unwind_rules.c). */
static ALWAYS_INLINE const struct unwind_rule *unwind_rule_at_home(uint64_t return_address)
{
    const struct unwind_entry *entry = &unwind_table[unwind_table_home(return_address)];

    return LIKELY(atomic_load_explicit(&entry->return_address, memory_order_acquire) ==
                  return_address)
               ? &entry->rule
               : NULL;
}

/* Safe on any thread. */
static ALWAYS_INLINE struct unwind_rule unwind_rule_for(uint64_t return_address)
{
    const struct unwind_rule *rule = unwind_rule_at_home(return_address);

    return rule ? *rule : unwind_rule_search(return_address);
}

/* The same for a timer's signal, which gives up sooner if libunwind is in use. The rule of the
 * interrupted instruction is not kept, since those would crowd out the return addresses. */
struct unwind_rule unwind_rule_for_sample(uint64_t return_address, bool is_interrupted);

/* Whether the table has the address. If not, unwind_rule_for may have given a temporary default. */
bool unwind_rule_is_known(uint64_t return_address);

/* Call this when the rule for `return_address` has led to `callers_address`. If that is in a
 * module, the rule is proven from now on, and this returns true. */
bool unwind_rule_prove(uint64_t return_address, uint64_t callers_address);

/* Loads the unwinder, and returns false if that fails. Without it, stacks end at their first frame.
 * Call it once, at start-up. */
bool unwind_rules_start(void);

/* Drops the rules for the addresses of a module that has been unloaded. */
void unwind_rules_forget(uint64_t start, uint64_t end);

#endif
