/* GLib, made the same in every version from 2.56, as far as we use it. */
#ifndef COMPAT_GLIB_H
#define COMPAT_GLIB_H

#include_next <glib.h>

/* From 2.76 these are also macros, in which an argument such as `count_text(n).text` is gone before
 * it is read. */
#undef g_string_append
#undef g_str_has_prefix
#undef g_str_has_suffix

#if !GLIB_CHECK_VERSION(2, 58, 0)
#include <string.h>

#define G_GNUC_NO_INLINE __attribute__((noinline))

static inline char *g_canonicalize_filename(const char *name, const char *folder)
{
    g_autofree char *current = folder ? NULL : g_get_current_dir();
    g_autofree char *whole =
        name[0] == '/' ? g_strdup(name) : g_strconcat(folder ? folder : current, "/", name, NULL);
    GString *path = g_string_new(NULL);

    for (char *rest = whole, *part; (part = strsep(&rest, "/"));) {
        if (strcmp(part, "..") == 0 && path->len > 0)
            g_string_truncate(path, (gsize)(strrchr(path->str, '/') - path->str));
        else if (*part && strcmp(part, ".") != 0 && strcmp(part, "..") != 0)
            g_string_append(g_string_append_c(path, '/'), part);
    }
    return g_string_free(path->len > 0 ? path : g_string_append_c(path, '/'), FALSE);
}

static inline gboolean g_hash_table_steal_extended(GHashTable *table, const void *key,
                                                   void **stolen_key, void **stolen_value)
{
    if (stolen_key)
        *stolen_key = NULL;
    if (stolen_value)
        *stolen_value = NULL;
    return g_hash_table_lookup_extended(table, key, stolen_key, stolen_value) &&
           g_hash_table_steal(table, key);
}

/* A box follows its count of references, which is padded to keep the alignment. */
enum { BOX_HEADER_SIZE = 16 };

static inline int *box_references(void *box)
{
    return (int *)((char *)box - BOX_HEADER_SIZE);
}

static inline void *g_atomic_rc_box_alloc(gsize size)
{
    void *box = (char *)g_malloc0(BOX_HEADER_SIZE + size) + BOX_HEADER_SIZE;

    *box_references(box) = 1;
    return box;
}

static inline void *g_atomic_rc_box_acquire(void *box)
{
    g_atomic_int_inc(box_references(box));
    return box;
}

static inline void g_atomic_rc_box_release_full(void *box, GDestroyNotify clear)
{
    if (!g_atomic_int_dec_and_test(box_references(box)))
        return;
    if (clear)
        clear(box);
    g_free(box_references(box));
}

#define g_atomic_rc_box_new(type) ((type *)g_atomic_rc_box_alloc(sizeof(type)))
#define g_atomic_rc_box_new0 g_atomic_rc_box_new
#define g_atomic_rc_box_release(box) g_atomic_rc_box_release_full(box, NULL)
#define g_rc_box_dup(size, original) memcpy(g_atomic_rc_box_alloc(size), original, size)
#define g_rc_box_acquire g_atomic_rc_box_acquire
#define g_rc_box_release_full g_atomic_rc_box_release_full
#endif

#if !GLIB_CHECK_VERSION(2, 60, 0)
#define G_GNUC_FALLTHROUGH __attribute__((fallthrough))
#define g_utf8_validate_len(text, length, end) g_utf8_validate(text, (gssize)(length), end)

static inline void g_queue_clear_full(GQueue *queue, GDestroyNotify free_item)
{
    g_list_free_full(queue->head, free_item);
    g_queue_init(queue);
}
#endif

#if !GLIB_CHECK_VERSION(2, 62, 0)
/* The copy has no terminator, and does not clear the elements that it grows by. */
static inline GArray *g_array_copy(GArray *array)
{
    GArray *copy = g_array_sized_new(FALSE, FALSE, g_array_get_element_size(array), array->len);

    return g_array_append_vals(copy, array->data, array->len);
}

static inline void g_ptr_array_extend(GPtrArray *array, GPtrArray *more, GCopyFunc copy, void *data)
{
    for (guint i = 0; i < more->len; i++)
        g_ptr_array_add(array, copy ? copy(more->pdata[i], data) : more->pdata[i]);
}

/* The copy does not free its elements. */
static inline GPtrArray *g_ptr_array_copy(GPtrArray *array, GCopyFunc copy, void *data)
{
    GPtrArray *copied = g_ptr_array_sized_new(array->len);

    g_ptr_array_extend(copied, array, copy, data);
    return copied;
}
#endif

#if !GLIB_CHECK_VERSION(2, 68, 0)
#include <string.h>

/* RHEL has added g_memdup2 to its older versions. */
#define g_memdup2 duplicate_memory

static inline void *duplicate_memory(const void *original, gsize size)
{
    return original && size > 0 ? memcpy(g_malloc(size), original, size) : NULL;
}

static inline guint g_string_replace(GString *text, const char *old, const char *replacement,
                                     guint limit)
{
    g_auto(GStrv) parts = g_strsplit(text->str, old, limit > 0 ? (int)limit + 1 : 0);
    g_autofree char *joined = g_strjoinv(replacement, parts);

    g_string_assign(text, joined);
    return parts[0] ? g_strv_length(parts) - 1 : 0;
}
#endif

#if !GLIB_CHECK_VERSION(2, 70, 0)
#define g_pattern_spec_match(pattern, length, text, reversed)                                      \
    g_pattern_match(pattern, (guint)(length), text, reversed)
#define g_pattern_spec_match_string g_pattern_match_string
#endif

#endif
