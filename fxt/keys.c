#include "fxt/keys.h"

#include "base/hash.h"

guint fxt_string_hash(const void *key)
{
    const struct fxt_string *string = key;
    uint64_t hash = string->length, word;
    size_t done = 0;
    for (; done + sizeof word <= string->length; done += sizeof word) {
        memcpy(&word, string->text + done, sizeof word);
        hash = hash_combine(hash, word);
    }
    for (word = 0; done < string->length; done++)
        word = word << 8 | (unsigned char)string->text[done];
    return (guint)hash_combine(hash, word);
}

gboolean fxt_string_equal(const void *a, const void *b)
{
    const struct fxt_string *left = a, *right = b;
    return left->length == right->length &&
           (left->length == 0 || memcmp(left->text, right->text, left->length) == 0);
}

struct fxt_string *fxt_string_copy(struct fxt_string string)
{
    struct fxt_string *copy = g_malloc(sizeof *copy + string.length + 1);
    char *text = (char *)(copy + 1);
    if (string.length > 0)
        memcpy(text, string.text, string.length);
    text[string.length] = '\0';
    *copy = (struct fxt_string){text, string.length};
    return copy;
}

guint fxt_thread_hash(const void *key)
{
    const struct fxt_thread *thread = key;
    return (guint)hash_combine(hash_combine(0, thread->pid), thread->tid);
}

gboolean fxt_thread_equal(const void *a, const void *b)
{
    return fxt_same_thread(*(const struct fxt_thread *)a, *(const struct fxt_thread *)b);
}
