#include "cli/check/fold.h"

#include "fxt/keys.h"

enum {
    BLOCK_SLICES = 2048, /* larger blocks are fewer to sort, but cost more to reopen */
    MIN_FAST_PATH_SLICES = 16,
    MAX_TREES = 2048,
    MAX_PARENTS = 256,
    MAX_THREADS = 400,
    EMITTED = BLOCK_SLICES + 1, /* the count of a tree already emitted; no parent can be folded */
};

/* A slice with all that it holds. These are consecutive among the thread's complete events. */
struct tree {
    uint64_t start, end;
    uint64_t offset; /* of its first event in the file */
    uint32_t first;  /* that event's number in the thread, which may wrap */
    uint16_t count, height;
};

struct thread_fold {
    struct fxt_thread thread;
    struct block_builder *builder;
    uint32_t next_number;
    size_t tree_count, parent_count;
    struct tree parents[MAX_PARENTS]; /* slices whose children may still follow */
    struct tree trees[MAX_TREES]; /* trees whose parent may follow; disjoint, in order of time */
};

struct block_builder {
    struct disk_sort *stubs;
    GHashTable *threads;
    struct thread_fold *current;
    uint64_t blocks;
};

static void emit(const struct thread_fold *fold, const struct tree *tree)
{
    struct event_stub stub = {.thread = fold->thread,
                              .time = tree->start,
                              .end = tree->end,
                              .offset = tree->offset,
                              .count = tree->count,
                              .height = tree->height,
                              .type = FXT_EVENT_COMPLETE};
    fold->builder->blocks += tree->count > 1;
    disk_sort_add(fold->builder->stubs, &stub);
}

static bool follows(const struct tree *tree, const struct tree *earlier)
{
    return tree->first == earlier->first + earlier->count;
}

static void emit_trees(const struct thread_fold *fold, size_t from, size_t to)
{
    while (from < to) {
        struct tree block = fold->trees[from++];
        if (block.count == EMITTED)
            continue;
        for (; from < to && follows(&fold->trees[from], &block) &&
               block.count + fold->trees[from].count <= BLOCK_SLICES;
             from++) {
            block.end = fold->trees[from].end;
            block.count += fold->trees[from].count;
            block.height = MAX(block.height, fold->trees[from].height);
        }
        emit(fold, &block);
    }
}

static void make_room(struct thread_fold *fold)
{
    enum { HALF = MAX_TREES / 2 };
    emit_trees(fold, 0, HALF);
    memcpy(fold->trees, fold->trees + HALF, HALF * sizeof *fold->trees);
    fold->tree_count = HALF;
}

/* Ties are left to the sorted walk, where the order of the file decides them. */
static bool comes_after(const struct tree *slice, const struct tree *earlier)
{
    return slice->start >= earlier->end && slice->start > earlier->start;
}

static bool holds(const struct tree *parent, const struct tree *child)
{
    return child->start > parent->start && child->start < parent->end && child->end <= parent->end;
}

/* Emits a slice on its own. The trees from `keep` up would be its children, but it is too large to
 * fold or they do not nest. */
G_GNUC_NO_INLINE
static void settle_singly(struct thread_fold *fold, struct tree slice, size_t keep)
{
    emit_trees(fold, keep, fold->tree_count);
    if (keep > 0 && !comes_after(&slice, &fold->trees[keep - 1])) {
        emit_trees(fold, 0, keep);
        keep = 0;
    }
    emit(fold, &slice);
    slice.count = EMITTED;
    fold->trees[keep] = slice;
    fold->tree_count = keep + 1;
}

/* Joins a slice with its children, which are already in `trees`, into one tree. */
static inline void settle(struct thread_fold *fold, struct tree slice)
{
    if (fold->tree_count == MAX_TREES)
        make_room(fold);
    struct tree *trees = fold->trees;
    size_t top = fold->tree_count, keep = top;
    uint32_t count = 0, height = 0;
    for (; keep > 0 && trees[keep - 1].start > slice.start; keep--) {
        count += trees[keep - 1].count;
        height = MAX(height, trees[keep - 1].height);
    }
    bool proven = keep == 0 || comes_after(&slice, &trees[keep - 1]);
    struct tree whole = slice;
    if (keep < top) {
        const struct tree *oldest = &trees[keep], *newest = &trees[top - 1];
        bool children_first = follows(&slice, newest);
        proven = proven && slice.count == 1 && count < BLOCK_SLICES && holds(&slice, newest) &&
                 oldest->first + count == newest->first + newest->count &&
                 (children_first || follows(oldest, &slice));
        whole.first = children_first ? oldest->first : slice.first;
        whole.offset = children_first ? oldest->offset : slice.offset;
        whole.count = (uint16_t)(count + 1);
        whole.height = (uint16_t)(height + 1);
    }
    if (!proven) {
        settle_singly(fold, slice, keep);
        return;
    }
    trees[keep] = whole;
    fold->tree_count = keep + 1;
}

/* A slice stays in `parents` until one comes that it does not hold. So slices are settled children
 * first, whichever order the file has. */
static inline void add(struct thread_fold *fold, struct tree slice)
{
    slice.first = fold->next_number;
    fold->next_number += slice.count;
    size_t count = fold->parent_count;
    while (count > 0 && (!holds(&fold->parents[count - 1], &slice) || count == MAX_PARENTS))
        settle(fold, fold->parents[--count]);
    fold->parents[count] = slice;
    fold->parent_count = count + 1;
}

static void finish_thread(void *thread_fold)
{
    struct thread_fold *fold = thread_fold;
    while (fold->parent_count > 0)
        settle(fold, fold->parents[--fold->parent_count]);
    emit_trees(fold, 0, fold->tree_count);
    g_free(fold);
}

static struct thread_fold *fold_of(struct block_builder *builder, struct fxt_thread thread)
{
    if (!builder->current || !fxt_same_thread(builder->current->thread, thread))
        builder->current = g_hash_table_lookup(builder->threads, &thread);
    if (builder->current)
        return builder->current;
    if (g_hash_table_size(builder->threads) == MAX_THREADS)
        g_hash_table_remove_all(builder->threads);
    struct thread_fold *fold = g_new(struct thread_fold, 1);
    memset(fold, 0, offsetof(struct thread_fold, parents));
    fold->thread = thread;
    fold->builder = builder;
    g_hash_table_insert(builder->threads, &fold->thread, fold);
    return builder->current = fold;
}

struct block_builder *block_builder_new(struct disk_sort *stubs)
{
    struct block_builder *builder = g_new0(struct block_builder, 1);
    builder->stubs = stubs;
    builder->threads =
        g_hash_table_new_full(fxt_thread_hash, fxt_thread_equal, NULL, finish_thread);
    return builder;
}

void block_builder_add(struct block_builder *builder, const struct event_stub *slice)
{
    add(fold_of(builder, slice->thread),
        (struct tree){slice->time, slice->end, slice->offset, 0, 1, 1});
}

/* Adds the run's events from `first` to `root` as one tree. */
static inline void add_of_run(struct thread_fold *fold, const struct fxt_slice_run *run,
                              size_t first, size_t root, unsigned height)
{
    add(fold,
        (struct tree){fxt_run_start(run, root), fxt_run_end(run, root), fxt_run_offset(run, first),
                      0, (uint16_t)(root - first + 1), (uint16_t)height});
}

/* The fast path, for the bulk of a large trace. Events that were written children first are read
 * backwards, which needs only a stack of starts and hardly a branch. Returns false unless they are
 * in that order and nest without ties. */
static bool find_depths(const struct fxt_slice_run *run, size_t from, size_t to, uint8_t *depths)
{
    enum { FLOOR = 3 }; /* zeros below the stack, which are earlier than any end */
    uint64_t starts[FLOOR + UINT8_MAX + 1] = {0}, later_end = UINT64_MAX;
    const size_t stride = run->stride;
    const uint64_t *times = run->words + to * stride + 1;
    size_t depth = 0;
    for (size_t i = to - from; i-- > 0;) {
        times -= stride;
        uint64_t start = times[0], end = times[stride - 2];
        if (end > later_end || start == end)
            return false;
        do {
            const uint64_t *top = &starts[FLOOR + depth];
            depth -=
                (size_t)(top[0] >= end) + (top[-1] >= end) + (top[-2] >= end) + (top[-3] >= end);
        } while (G_UNLIKELY(starts[FLOOR + depth] >= end));
        if (start <= starts[FLOOR + depth] || depth == UINT8_MAX)
            return false;
        starts[FLOOR + ++depth] = start;
        depths[i] = (uint8_t)depth;
        later_end = end;
    }
    return true;
}

/* Adds each whole tree as one. The first event and its ancestors go singly, since they may have
 * more children further back. */
static void add_by_depths(struct thread_fold *fold, const struct fxt_slice_run *run, size_t from,
                          size_t count, const uint8_t *depths)
{
    unsigned level = depths[0];
    for (size_t i = 0; i < count; i++) {
        size_t first = i;
        unsigned deepest = depths[i];
        for (; depths[i] > level; i++)
            deepest = MAX(deepest, depths[i]);
        level = depths[i];
        add_of_run(fold, run, from + first, from + i, deepest - level + 1);
    }
}

void block_builder_add_run(struct block_builder *builder, const struct fxt_slice_run *run)
{
    struct thread_fold *fold = fold_of(builder, run->thread);
    uint8_t depths[BLOCK_SLICES];
    for (size_t from = 0, to; from < run->count; from = to) {
        to = MIN(from + BLOCK_SLICES, run->count);
        if (to - from >= MIN_FAST_PATH_SLICES && find_depths(run, from, to, depths))
            add_by_depths(fold, run, from, to - from, depths);
        else
            for (size_t i = from; i < to; i++)
                add_of_run(fold, run, i, i, 1);
    }
}

uint64_t block_builder_finish(struct block_builder *builder)
{
    g_hash_table_destroy(builder->threads);
    uint64_t blocks = builder->blocks;
    g_free(builder);
    return blocks;
}
