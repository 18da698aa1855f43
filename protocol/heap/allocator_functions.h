/* The functions of the allocators that we know, and what each does with its arguments. The runtime
 * hooks them wherever a library defines them, and the manager finds them in an executable. */
#ifndef PROTOCOL_HEAP_ALLOCATOR_FUNCTIONS_H
#define PROTOCOL_HEAP_ALLOCATOR_FUNCTIONS_H

#include <stdbool.h>
#include <stdint.h>

enum allocator_action {
    ALLOCATOR_ALLOCATES,
    ALLOCATOR_ALLOCATES_INTO, /* as posix_memalign: `block` points to the result */
    ALLOCATOR_NEW,            /* it may throw, or run the program's handler */
    ALLOCATOR_COPIES_TEXT,
    ALLOCATOR_MOVES,
    ALLOCATOR_MOVES_OR_FREES, /* as reallocf */
    ALLOCATOR_MOVES_INTO,     /* as reallocarr: `block` points to the block */
    ALLOCATOR_EXPANDS,        /* in place; it returns NULL if it cannot */
    ALLOCATOR_EXPANDS_TO,     /* in place; it returns the size that the block now has */
    ALLOCATOR_FREES,
    ALLOCATOR_DELETES,
    ALLOCATOR_DESTROYS_HEAP, /* mimalloc's, with all its blocks */
    ALLOCATOR_CONTROLS,      /* jemalloc's, by a name; some of those free a whole arena */
};

struct allocator_function {
    const char *name;
    /* The name is not one allocator's own, and counts only in a module that defines malloc. */
    bool is_common;
    uint8_t action; /* enum allocator_action */
    /* Positions of arguments, from 1; 0 if there is none. The size is that of one of `count`. */
    uint8_t block, size, count;
};

/* Each list calls F(name, is_common, action, block, size, count). */
/* clang-format off */
#define C_FUNCTIONS(F, prefix, is_common) \
    F(prefix##malloc, is_common, ALLOCATES, 0, 1, 0) \
    F(prefix##calloc, is_common, ALLOCATES, 0, 2, 1) \
    F(prefix##realloc, is_common, MOVES, 1, 2, 0) \
    F(prefix##free, is_common, FREES, 1, 0, 0) \
    F(prefix##posix_memalign, is_common, ALLOCATES_INTO, 1, 3, 0) \
    F(prefix##memalign, is_common, ALLOCATES, 0, 2, 0) \
    F(prefix##valloc, is_common, ALLOCATES, 0, 1, 0) \
    F(prefix##pvalloc, is_common, ALLOCATES, 0, 1, 0)

#define NEWER_C_FUNCTIONS(F, prefix, is_common) \
    F(prefix##aligned_alloc, is_common, ALLOCATES, 0, 2, 0) \
    F(prefix##free_sized, is_common, FREES, 1, 0, 0) \
    F(prefix##free_aligned_sized, is_common, FREES, 1, 0, 0)

#define BSD_FUNCTIONS(F, prefix, is_common) \
    F(prefix##cfree, is_common, FREES, 1, 0, 0) \
    F(prefix##reallocarray, is_common, MOVES, 1, 3, 2) \
    F(prefix##reallocarr, is_common, MOVES_INTO, 1, 3, 2) \
    F(prefix##reallocf, is_common, MOVES_OR_FREES, 1, 2, 0)

#define OPERATORS(F, new, delete) \
    F(new, true, NEW, 0, 1, 0) \
    F(new##RKSt9nothrow_t, true, NEW, 0, 1, 0) \
    F(new##St11align_val_t, true, NEW, 0, 1, 0) \
    F(new##St11align_val_tRKSt9nothrow_t, true, NEW, 0, 1, 0) \
    F(delete, true, DELETES, 1, 0, 0) \
    F(delete##m, true, DELETES, 1, 0, 0) \
    F(delete##RKSt9nothrow_t, true, DELETES, 1, 0, 0) \
    F(delete##St11align_val_t, true, DELETES, 1, 0, 0) \
    F(delete##mSt11align_val_t, true, DELETES, 1, 0, 0) \
    F(delete##St11align_val_tRKSt9nothrow_t, true, DELETES, 1, 0, 0)

#define JEMALLOC_FUNCTIONS(F, prefix) \
    F(prefix##mallocx, false, ALLOCATES, 0, 1, 0) \
    F(prefix##rallocx, false, MOVES, 1, 2, 0) \
    F(prefix##xallocx, false, EXPANDS_TO, 1, 2, 0) \
    F(prefix##dallocx, false, FREES, 1, 0, 0) \
    F(prefix##sdallocx, false, FREES, 1, 0, 0) \
    F(prefix##mallctl, false, CONTROLS, 0, 0, 0) \
    F(prefix##mallctlnametomib, false, CONTROLS, 0, 0, 0)

#define PREFIXED_JEMALLOC_FUNCTIONS(F, prefix) \
    C_FUNCTIONS(F, prefix, false) NEWER_C_FUNCTIONS(F, prefix, false) JEMALLOC_FUNCTIONS(F, prefix)

#define TCMALLOC_OPERATORS(F, new, delete) \
    F(new, false, NEW, 0, 1, 0) \
    F(new##_nothrow, false, NEW, 0, 1, 0) \
    F(new##_aligned, false, NEW, 0, 1, 0) \
    F(new##_aligned_nothrow, false, NEW, 0, 1, 0) \
    F(delete, false, FREES, 1, 0, 0) \
    F(delete##_nothrow, false, FREES, 1, 0, 0) \
    F(delete##_sized, false, FREES, 1, 0, 0) \
    F(delete##_aligned, false, FREES, 1, 0, 0) \
    F(delete##_aligned_nothrow, false, FREES, 1, 0, 0) \
    F(delete##_sized_aligned, false, FREES, 1, 0, 0)

#define TCMALLOC_FUNCTIONS(F) \
    C_FUNCTIONS(F, tc_, false) \
    F(tc_malloc_skip_new_handler, false, ALLOCATES, 0, 1, 0) \
    F(tc_cfree, false, FREES, 1, 0, 0) \
    F(tc_free_sized, false, FREES, 1, 0, 0) \
    TCMALLOC_OPERATORS(F, tc_new, tc_delete) \
    TCMALLOC_OPERATORS(F, tc_newarray, tc_deletearray)

/* Each comes as mi_NAME, and as mi_heap_NAME, which takes a heap before the rest. */
#define MIMALLOC_PAIR(F, name, action, block, size, count) \
    F(mi_##name, false, action, block, size, count) \
    MIMALLOC_OF_HEAP(F, name, action, block, size, count)
#define MIMALLOC_OF_HEAP(F, name, action, block, size, count) \
    F(mi_heap_##name, false, action, (block) + !!(block), (size) + !!(size), (count) + !!(count))
#define MIMALLOC_ALIGNED(F, name, ...) \
    MIMALLOC_PAIR(F, name##_aligned, __VA_ARGS__) MIMALLOC_PAIR(F, name##_aligned_at, __VA_ARGS__)

#define MIMALLOC_FUNCTIONS(F) \
    C_FUNCTIONS(F, mi_, false) \
    BSD_FUNCTIONS(F, mi_, false) \
    MIMALLOC_OF_HEAP(F, malloc, ALLOCATES, 0, 1, 0) \
    MIMALLOC_OF_HEAP(F, calloc, ALLOCATES, 0, 2, 1) \
    MIMALLOC_OF_HEAP(F, realloc, MOVES, 1, 2, 0) \
    MIMALLOC_OF_HEAP(F, reallocf, MOVES_OR_FREES, 1, 2, 0) \
    MIMALLOC_OF_HEAP(F, alloc_new, NEW, 0, 1, 0) \
    MIMALLOC_OF_HEAP(F, alloc_new_n, NEW, 0, 2, 1) \
    MIMALLOC_PAIR(F, zalloc, ALLOCATES, 0, 1, 0) \
    MIMALLOC_PAIR(F, malloc_small, ALLOCATES, 0, 1, 0) \
    MIMALLOC_PAIR(F, mallocn, ALLOCATES, 0, 2, 1) \
    MIMALLOC_PAIR(F, reallocn, MOVES, 1, 3, 2) \
    MIMALLOC_PAIR(F, rezalloc, MOVES, 1, 2, 0) \
    MIMALLOC_PAIR(F, recalloc, MOVES, 1, 3, 2) \
    MIMALLOC_PAIR(F, strdup, COPIES_TEXT, 0, 0, 0) \
    MIMALLOC_PAIR(F, strndup, COPIES_TEXT, 0, 0, 0) \
    MIMALLOC_ALIGNED(F, malloc, ALLOCATES, 0, 1, 0) \
    MIMALLOC_ALIGNED(F, zalloc, ALLOCATES, 0, 1, 0) \
    MIMALLOC_ALIGNED(F, calloc, ALLOCATES, 0, 2, 1) \
    MIMALLOC_ALIGNED(F, realloc, MOVES, 1, 2, 0) \
    MIMALLOC_ALIGNED(F, rezalloc, MOVES, 1, 2, 0) \
    F(mi_recalloc_aligned, false, MOVES, 1, 3, 2) \
    F(mi_recalloc_aligned_at, false, MOVES, 1, 3, 2) \
    MIMALLOC_OF_HEAP(F, recalloc_aligned, MOVES, 1, 3, 2) \
    F(mi_aligned_recalloc, false, MOVES, 1, 3, 2) \
    F(mi_aligned_offset_recalloc, false, MOVES, 1, 3, 2) \
    F(mi_zalloc_small, false, ALLOCATES, 0, 1, 0) \
    F(mi_aligned_alloc, false, ALLOCATES, 0, 2, 0) \
    F(mi_expand, false, EXPANDS, 1, 2, 0) \
    F(mi__expand, false, EXPANDS, 1, 2, 0) \
    F(mi_new, false, NEW, 0, 1, 0) \
    F(mi_new_nothrow, false, NEW, 0, 1, 0) \
    F(mi_new_aligned, false, NEW, 0, 1, 0) \
    F(mi_new_aligned_nothrow, false, NEW, 0, 1, 0) \
    F(mi_new_n, false, NEW, 0, 2, 1) \
    F(mi_new_realloc, false, MOVES, 1, 2, 0) \
    F(mi_new_reallocn, false, MOVES, 1, 3, 2) \
    F(mi_free_size, false, FREES, 1, 0, 0) \
    F(mi_free_aligned, false, FREES, 1, 0, 0) \
    F(mi_free_size_aligned, false, FREES, 1, 0, 0) \
    F(mi_heap_destroy, false, DESTROYS_HEAP, 0, 0, 0)

/* Redis builds jemalloc with the first prefix, and Rust's crate with the second. */
#define ALLOCATOR_FUNCTIONS(F) \
    C_FUNCTIONS(F, , true) \
    NEWER_C_FUNCTIONS(F, , true) \
    BSD_FUNCTIONS(F, , true) \
    C_FUNCTIONS(F, __libc_, true) \
    OPERATORS(F, _Znwm, _ZdlPv) \
    OPERATORS(F, _Znam, _ZdaPv) \
    JEMALLOC_FUNCTIONS(F, ) \
    PREFIXED_JEMALLOC_FUNCTIONS(F, je_) \
    PREFIXED_JEMALLOC_FUNCTIONS(F, _rjem_) \
    TCMALLOC_FUNCTIONS(F) \
    MIMALLOC_FUNCTIONS(F)
/* clang-format on */

#define ALLOCATOR_FUNCTION_ID(name, ...) FUNCTION_ID_##name,
enum allocator_function_id { ALLOCATOR_FUNCTIONS(ALLOCATOR_FUNCTION_ID) ALLOCATOR_FUNCTION_COUNT };

extern __attribute__((visibility("hidden")))
const struct allocator_function allocator_functions[ALLOCATOR_FUNCTION_COUNT];

#endif
