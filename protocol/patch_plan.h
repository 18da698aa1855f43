/* A plan for patching one module. The manager makes it from the file (see planner/planner.h), and
 * each process that loads the module applies it.
 *
 * A plan is one block: this header, the stubs, their unwind tables, and the tables below. A process
 * copies it to a stub area near the module, and relocates it. It starts as an ELF file does, so
 * that a debugger can read the unwind tables from there.
 *
 * An address is one in the module's file. An offset counts from the start of the plan. */
#ifndef PROTOCOL_PATCH_PLAN_H
#define PROTOCOL_PATCH_PLAN_H

#include <elf.h>
#include <stdint.h>

/* What a stub calls. instrument/arch/stub_hooks.h says how. */
enum stub_hook {
    STUB_HOOK_ENTER,
    STUB_HOOK_EXIT,
    STUB_HOOK_JUMP,   /* an indirect jump, which is an exit unless it stays within the function */
    STUB_HOOK_DETOUR, /* it is jumped to, and runs in place of the function */
    /* These two stand in for the first two if a function's values are recorded; see
       values/capture.h. */
    STUB_HOOK_ARGUMENTS,
    STUB_HOOK_RESULT,
    STUB_HOOKS,
};

/* An array in the plan. */
struct plan_table {
    uint32_t offset, count;
};

struct code_range {
    uint32_t start, end; /* addresses */
};

/* A function of x86-64 has at most a hot and a cold part, unless a tool has split it further. */
enum { PLAN_FUNCTION_PARTS = 2 };

/* What STUB_HOOK_JUMP gets in place of the function's address. */
struct plan_jump {
    uint64_t function; /* relocated, unlike the parts, of which the first starts there */
    struct code_range parts[PLAN_FUNCTION_PARTS];
};

/* What STUB_HOOK_DETOUR gets. An allocator's function in the executable has such a detour, since
 * its hook needs the arguments and the result. */
struct plan_detour {
    uint64_t original; /* relocated; calling it runs the function */
    uint64_t function; /* enum allocator_function_id */
};

enum { PATCH_BYTES = 6 };

struct plan_patch {
    uint32_t address;
    uint8_t size;
    /* It is never undone, since a thread may be on its way there by a short jump, or since its
     * function has a detour. */
    uint8_t is_permanent;
    uint8_t original[PATCH_BYTES], replacement[PATCH_BYTES];
};

struct plan_function {
    uint32_t address;
    uint32_t first_patch, patch_count;
    uint32_t has_detour;
    /* Its patches in this range depend on each other, and must all change at the same instant. It
     * is empty for most functions. */
    struct code_range interdependent;
};

/* A plan is written as if the stub area and the module both lay at address 0. */
enum plan_relocation_kind {
    PLAN_TO_MODULE,      /* a displacement from a stub to the module */
    PLAN_TO_STUB,        /* a displacement from the module to a stub */
    PLAN_MODULE_ADDRESS, /* 64 bits */
    PLAN_STUB_ADDRESS,   /* 64 bits */
    PLAN_RELOCATION_KINDS,
};

/* A relocation is a uint32_t: the offset of the field, shifted left, and its kind. A displacement
 * is 32 bits on x86-64, and that of a B instruction on aarch64. */
enum { PLAN_KIND_BITS = 2, MAX_PLAN_BYTES = 1 << (32 - PLAN_KIND_BITS) };

enum { PLAN_SECTIONS = 5, PLAN_SYMBOLS = 2, PLAN_NAME_BYTES = 64 };

struct plan_header {
    Elf64_Ehdr elf;
    Elf64_Shdr sections[PLAN_SECTIONS];
    Elf64_Sym symbols[PLAN_SYMBOLS];
    char names[PLAN_NAME_BYTES];

    uint64_t hooks[STUB_HOOKS]; /* the process fills these in */
    struct code_range reach;    /* all that the stubs refer to, and all the patches */
    uint32_t frame_index;       /* the offset of the stubs' .eh_frame_hdr */
    /* And of one for the jumps that hops lead to. They lie in padding or in another function, where
     * the module's own unwind tables say nothing, or name the wrong function. */
    uint32_t hop_index;
    struct plan_table functions; /* by address */
    struct plan_table patches;
    struct plan_table relocations; /* last, since the stub area does not need them */
};

/* The answer to REQUEST_PATCH_PLAN: a block of the session's shared memory, which stays for as long
 * as the session. The manager refuses if there is nothing to patch in the module. */
struct plan_grant {
    uint64_t offset;
    uint64_t size; /* of the plan; the block has block_size of that */
};

enum patch_outcome {
    PATCH_DONE,
    PATCH_FORBIDDEN, /* the kernel does not let code be added or replaced */
    PATCH_NO_ROOM,   /* there is no memory, or no free address near the module */
    PATCH_OUTCOMES,
};

/* REQUEST_PATCH_RESULT, which follows each plan that was granted. */
struct patch_result {
    uint64_t module_start;
    uint64_t stubs; /* the address of the stub area, or 0 */
    uint32_t outcome;
    /* How many functions were left alone because their code differs from the file's, as it does
     * where a debugger has set a breakpoint. */
    uint32_t altered_functions;
    uint32_t has_detours; /* the plan has some, and all are in place */
};

/* REQUEST_PATCH_PLAN and REQUEST_PATCH_PERMIT. The manager refuses both unless it is sure that no
 * seccomp filter kills this thread for changing code. */
struct patch_request {
    uint64_t module_start;
    uint32_t tid;            /* in its own pid namespace */
    uint32_t is_for_runtime; /* we have loaded the module, and the program may never use it */
};

#endif
