/* Derives unwind rules with libunwind. That is loaded with RTLD_LOCAL, since in the global scope
 * its _Unwind_* and backtrace would displace libgcc's and libc's. It never sees a real stack. It is
 * asked to unwind one frame of symbolic registers, and what it does with them gives the rule for
 * that frame.
 *
 * libunwind has changed its structures without changing its soname, so the one that is loaded may
 * not match the headers that we were built with. */
#ifndef LIBPROFILE_UNWIND_UNWINDER_H
#define LIBPROFILE_UNWIND_UNWINDER_H

#include <stdbool.h>
#include <stdint.h>

/* Each comment gives the caller's stack pointer and, after a semicolon, the base from which its
 * return address and frame pointer are found. */
enum unwind_kind {
    UNWIND_NO_FURTHER,
    UNWIND_BY_STACK_POINTER, /* ours plus the offset; the caller's stack pointer */
    UNWIND_BY_FRAME_POINTER, /* our frame pointer plus the offset; likewise */
    UNWIND_REALIGNED,    /* saved relative to our frame pointer, as the caller's frame pointer is */
    UNWIND_SIGNAL_FRAME, /* all three are saved relative to our stack pointer */
    UNWIND_LEAF, /* as by the stack pointer, but the return address is still in aarch64's x30 */
    /* Ours plus the offset, which may be negative. The return address is our own plus its offset,
     * and the last offset is where the stub has saved x30, if it has. */
    UNWIND_STUB,
};

struct unwind_rule {
    uint8_t kind; /* enum unwind_kind */
    /* It has led to a real return address. A rule that has not may be wrong, as that of code which
     * switches stacks by hand is. */
    bool is_proven;
    int32_t stack_pointer, return_address; /* offsets */
    int32_t frame_pointer;                 /* likewise; 0 in a plain frame that left it alone */
};

/* Whether the tables say that the frame has no caller. That is the only way in which a rule that
 * leads no further is proven. */
static inline bool unwind_rule_is_outermost(struct unwind_rule rule)
{
    return rule.kind == UNWIND_NO_FURTHER && rule.is_proven;
}

struct unwind_tables {
    uint64_t start, end; /* of the code around the address */
    const void *header;  /* its .eh_frame_hdr */
};

/* Loads libunwind, or returns false. It takes the loader's lock, so call it at start-up, not in a
 * hook. */
bool unwinder_load(void);

/* Gives the rule for the code that a signal handler returns to, where that has no unwind tables.
 * Returns false for any other address. */
bool unwinder_recognize_signal_frame(uint64_t return_address, struct unwind_rule *rule);

/* Where a signal frame has the link register, from its stack pointer; 0 if there is none. */
int32_t unwinder_link_register_offset(void);

/* Finds the unwind tables of the module that contains the address. Returns false if it has none. */
bool unwinder_find_tables(uint64_t return_address, struct unwind_tables *tables);

/* Only one thread at a time may call this. */
struct unwind_rule unwinder_derive_rule(const struct unwind_tables *tables,
                                        uint64_t return_address);

#endif
