#include "libprofile/loader/thread_keys.h"

#include <stdatomic.h>

#include "libprofile/loader/namespaces.h"

enum { KEYS_WITHOUT_ALLOCATION = 32, MAX_OWN_KEYS = 2 };

struct key_functions {
    __typeof__(&pthread_key_create) create;
    __typeof__(&pthread_key_delete) delete;
};

static struct own_key {
    pthread_key_t key;
    void (*destructor)(void *);
} own_keys[MAX_OWN_KEYS];
static _Atomic unsigned own_key_count;

/* libc gives the lowest free number, so all below `least` are taken for a moment. */
static bool create_from(struct key_functions libc, pthread_key_t least, struct own_key *own)
{
    uint32_t passed = 0;
    bool is_created;

    while ((is_created = libc.create(&own->key, own->destructor) == 0) && own->key < least &&
           own->key < KEYS_WITHOUT_ALLOCATION)
        passed |= UINT32_C(1) << own->key;
    for (; passed; passed &= passed - 1)
        libc.delete((pthread_key_t)__builtin_ctz(passed));
    return is_created;
}

bool thread_key_create(pthread_key_t *key, void (*destructor)(void *))
{
    const unsigned index = own_key_count;
    struct own_key own = {.destructor = destructor};

    /* The numbers rise, since a key whose number was passed over would not match its twin. */
    if (index == MAX_OWN_KEYS ||
        !create_from((struct key_functions){pthread_key_create, pthread_key_delete},
                     KEYS_WITHOUT_ALLOCATION - MAX_OWN_KEYS + index, &own))
        return false;
    own_keys[index] = own;
    own_key_count++;
    *key = own.key;
    return true;
}

void thread_keys_share(const struct link_map *libc)
{
    const struct key_functions other = {module_export(libc, "pthread_key_create"),
                                        module_export(libc, "pthread_key_delete")};

    for (unsigned i = 0; i < own_key_count && other.create && other.delete; i++) {
        struct own_key twin = own_keys[i];
        if (create_from(other, twin.key, &twin) && twin.key != own_keys[i].key)
            other.delete(twin.key);
    }
}
