/* What is known of each byte of a module's code, and of each part. The passes of the analysis fill
 * it in one after the other: decoding.h, targets.h and functions.h. */
#ifndef PLANNER_ANALYSIS_CODE_MAP_H
#define PLANNER_ANALYSIS_CODE_MAP_H

#include "planner/arch/architecture.h"
#include "planner/input/module_code.h"

/* For one byte. All but `kind` and `is_entered` are set only where an instruction starts. */
struct mark {
    uint8_t kind : 4;           /* enum instruction_kind */
    uint8_t is_entered : 1;     /* control may come here in a way that cannot be redirected */
    uint8_t is_branched_to : 1; /* by a movable instruction of the same function */
    uint8_t is_moved : 1;       /* to a stub; for padding, it is in use */
    uint8_t starts_window : 1;  /* it is replaced by a jump */
};

/* An instruction that has a target, or that does not go on to the next. */
struct reference {
    uint32_t from, to;
    uint8_t size;
    uint8_t kind;        /* enum instruction_kind */
    uint8_t target_kind; /* enum target_kind */
};

/* A part, and the gap after it. The gap at the start of a section has a part of size 0. */
struct part {
    struct range range;
    const uint8_t *bytes;
    const struct frame_row *rows;
    uint32_t row_count;
    uint32_t gap_end;
    uint32_t padding_end;               /* of the no-ops with which the gap starts */
    const struct reference *references; /* of the part and then the gap, by address */
    uint32_t reference_count;
    const char *problem; /* why its function must be left alone, or NULL */

    bool has_indirect_jump, calls_unknown_code, uses_scalable, calls_hooks;
    bool has_labels;          /* data or a jump table leads inside it */
    bool has_computed_labels; /* code computes an address inside it */
    bool is_called;           /* or its address is taken, or a symbol names it as a function */
    bool is_continuation;     /* no call can start here */

    /* These two are set in a head, for the whole function. */
    bool may_jump_inside; /* by an indirect jump */
    bool hides_epilogues; /* its unwind tables say that it returns with a frame */

    struct part *head; /* where its function starts, or NULL if that is unknown */
    struct part *next; /* of the same function; the head comes first */
};

struct code_map {
    const struct module_code *module;
    const struct architecture *architecture;
    struct mark *marks;    /* for all of the module's code, and one byte more */
    GArray *parts;         /* of struct part, by address */
    GPtrArray *references; /* the arrays that the parts point into */
};

/* It has parts, but nothing is decoded yet. */
struct code_map *code_map_new(const struct module_code *module,
                              const struct architecture *architecture);
void code_map_free(struct code_map *map);

static inline struct mark *mark_at(const struct code_map *map, uint32_t address)
{
    return &map->marks[address - map->module->start];
}

#define FOR_EACH_PART(each, map)                                                                   \
    for (struct part *each = (struct part *)(map)->parts->data,                                    \
                     *each##_end = each + (map)->parts->len;                                       \
         each < each##_end; each++)

#define FOR_EACH_REFERENCE(each, part)                                                             \
    for (const struct reference *each = (part)->references;                                        \
         each < (part)->references + (part)->reference_count; each++)

/* The same, without those of the gap. */
#define FOR_EACH_OWN_REFERENCE(each, part)                                                         \
    for (const struct reference *each = (part)->references;                                        \
         each < (part)->references + (part)->reference_count && each->from < part_end(part);       \
         each++)

static inline uint32_t part_start(const struct part *part)
{
    return (uint32_t)part->range.start;
}

static inline uint32_t part_end(const struct part *part)
{
    return (uint32_t)(part->range.start + part->range.size);
}

static inline bool part_has(const struct part *part, uint32_t address)
{
    return address - part->range.start < part->range.size;
}

/* Returns NULL if the address is in no part. */
struct part *code_map_part_at(const struct code_map *map, uint32_t address);

/* Returns the part that the address is in, or else in whose gap it is, or NULL. The end of a
 * section counts as in its last gap. */
struct part *code_map_part_before(const struct code_map *map, uint32_t address);

/* `address` must be in the part. */
struct frame_row frame_at(const struct part *part, uint32_t address);

/* The first reason stays. */
static inline void part_refuse(struct part *part, const char *problem)
{
    if (!part->problem)
        part->problem = problem;
}

/* These step between the instructions of a part that has no problem. Each byte of padding counts as
 * one. `address` must not be the part's start for the second. */
uint32_t instruction_after(const struct code_map *map, const struct part *part, uint32_t address);
uint32_t instruction_before(const struct code_map *map, uint32_t address);

/* Whether control may come to any byte after `start` and before `end`. Code without an unwind table
 * may jump even into the middle of an instruction. */
bool is_entered_within(const struct code_map *map, uint32_t start, uint32_t end);

/* Decodes such an instruction again. */
struct decoded_instruction instruction_at(const struct code_map *map, const struct part *part,
                                          uint32_t address);

#endif
