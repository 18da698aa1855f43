#include "manager/values/value_store.h"

#include "manager/util/locked.h"

/* The room is counted in units of this many bytes. A call with a few numbers takes one. */
enum { UNIT_BYTES = 64, SHARE_PER_THOUSAND = 100, LEAST_ROOM = 1 << 16 };

struct value_store *value_store_new(uint64_t budget)
{
    struct value_store *store = g_new0(struct value_store, 1);

    store->room = MAX(budget_share(budget, SHARE_PER_THOUSAND), LEAST_ROOM);
    store->all = g_ptr_array_new();
    store->by_thread = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    return store;
}

void value_store_free(struct value_store *store)
{
    for (guint i = 0; i < store->all->len; i++)
        call_values_release(store->all->pdata[i]);
    g_ptr_array_unref(store->all);
    g_hash_table_unref(store->by_thread);
    g_free(store);
}

static void sweep(struct value_store *store)
{
    const uint64_t threshold = value_store_threshold(store);
    guint kept = 0;

    for (guint i = 0; i < store->all->len; i++) {
        struct call_values *values = store->all->pdata[i];
        if (call_duration(&values->call) >= threshold || values->holders > 1)
            store->all->pdata[kept++] = values;
        else
            call_values_release(values);
    }
    g_ptr_array_set_size(store->all, (gint)kept);
    store->added_units = 0;
}

void value_store_add(struct value_store *store, struct call_values *values)
{
    const unsigned bucket = log_bucket(call_duration(&values->call), VALUE_PRECISION_BITS);
    const unsigned units =
        1U + ((unsigned)values->argument_bytes + values->result_bytes) / UNIT_BYTES;
    LOCKED(&store->lock);

    g_ptr_array_add(store->all, values);
    store->units[bucket] += units;
    store->cutoff.kept += bucket >= store->cutoff.bucket ? units : 0;
    if (store->cutoff.kept > store->room) {
        duration_cutoff_raise(&store->cutoff, store->units, store->room);
        atomic_store_explicit(&store->threshold,
                              duration_cutoff_ns(&store->cutoff, VALUE_PRECISION_BITS),
                              memory_order_relaxed);
    }
    if ((store->added_units += units) > store->room / 2)
        sweep(store);
}

static int by_end(const void *left, const void *right)
{
    const struct call_values *a = *(struct call_values *const *)left,
                             *b = *(struct call_values *const *)right;

    return call_ends_before(&b->call, &a->call) - call_ends_before(&a->call, &b->call);
}

/* A thread's values come in order, unless it has had several tracks. */
void value_store_finish(struct value_store *store)
{
    g_autoptr(GHashTable) unsorted = g_hash_table_new(NULL, NULL);
    GPtrArray *list = NULL;
    GHashTableIter lists;

    sweep(store);
    for (guint i = 0; i < store->all->len; i++) {
        struct call_values *values = store->all->pdata[i];
        void *tid = GSIZE_TO_POINTER(values->tid);
        if (!(list = g_hash_table_lookup(store->by_thread, tid)))
            g_hash_table_insert(store->by_thread, tid, list = g_ptr_array_new());
        if (list->len > 0 && by_end(&list->pdata[list->len - 1], &values) > 0)
            g_hash_table_add(unsorted, list);
        g_ptr_array_add(list, values);
    }
    for (g_hash_table_iter_init(&lists, unsorted);
         g_hash_table_iter_next(&lists, (void **)&list, NULL);)
        g_ptr_array_sort(list, by_end);
}

static const struct call *call_at(const struct value_cursor *cursor, guint index)
{
    return &((const struct call_values *)cursor->list->pdata[index])->call;
}

const struct call_values *value_store_find(const struct value_store *store,
                                           struct value_cursor *cursor, uint64_t tid,
                                           const struct call *call)
{
    if (!cursor->list || cursor->tid != tid ||
        (cursor->next > 0 && !call_ends_before(call_at(cursor, cursor->next - 1), call)))
        *cursor = (struct value_cursor){
            tid, g_hash_table_lookup(store->by_thread, GSIZE_TO_POINTER(tid))};
    for (; cursor->list && cursor->next < cursor->list->len; cursor->next++) {
        const struct call *held = call_at(cursor, cursor->next);
        if (!call_ends_before(held, call))
            return held->start == call->start && held->function == call->function
                       ? cursor->list->pdata[cursor->next]
                       : NULL;
    }
    return NULL;
}
