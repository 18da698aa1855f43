#include "libprofile/annotate/site_state.h"

#include "base/hash.h"
#include "libprofile/process/process.h"
#include "libprofile/process/thread_writer.h"
#include "libprofile/sys/side_stack.h"
#include "protocol/line.h"

#define INTERVAL_FIELD ((UINT64_C(1) << SITE_KEY_SHIFT) - (1 << SITE_INTERVAL_SHIFT))

enum { SHARED_SITES = 8192, SHARED_SITE_PROBES = 64 };

/* Sites whose category is not a literal share these, by the hash of the category. */
static struct {
    _Atomic uint64_t hash;
    uint64_t site;
} shared_sites[SHARED_SITES];

/* The hash of NULL is 0, so that a name's hash can be added later. */
static uint64_t hash_of(const char *text)
{
    uint64_t hash = 0;

    for (size_t i = 0; text && text[i] && i < MAX_NAME_BYTES; i++)
        hash = hash_mix(hash ^ hash >> 32 ^ (uint8_t)text[i]);
    return hash;
}

/* The hash is in the top bits of the state, so a carry out of it is dropped. */
static uint64_t add_hash(uint64_t state, uint64_t hash)
{
    enum { SHIFT = SITE_KEY_SHIFT + LABEL_BITS };

    return state + (hash >> SHIFT << SHIFT);
}

uint64_t site_state_with_name(uint64_t state, const char *name)
{
    return add_hash(state, hash_of(name));
}

static uint64_t *shared_site(const char *category)
{
    const uint64_t hash = hash_of(category) | 1;

    for (uint64_t i = 0; i < SHARED_SITE_PROBES; i++) {
        const size_t at = ((hash >> 32) + i) % SHARED_SITES;
        uint64_t found = atomic_load_explicit(&shared_sites[at].hash, memory_order_relaxed);
        if (!found && atomic_compare_exchange_strong(&shared_sites[at].hash, &found, hash))
            found = hash;
        if (found == hash)
            return &shared_sites[at].site;
    }
    return NULL;
}

static uint64_t interval_field(const struct buffer_writer *writer)
{
    return (uint64_t)writer->config.interval << SITE_INTERVAL_SHIFT & INTERVAL_FIELD;
}

struct site_query {
    const struct buffer_writer *writer;
    const char *category, *name;
    uint64_t state; /* the result */
};

/* A refusal gives a state that is off, so that the site does not ask again each time. */
static void ask_manager(void *argument)
{
    struct site_query *query = argument;
    const char *category = query->category, *name = query->name;
    const uint64_t interval = interval_field(query->writer);
    struct label_request request = {0};
    struct label_answer answer;
    struct line category_line = line_in(request.category, sizeof request.category);
    struct line name_line = line_in(request.name, sizeof request.name);

    line_add(&category_line, category ? category : "");
    line_add(&name_line, name ? name : "");
    if (process_request(REQUEST_LABEL, &request, sizeof request, &answer, sizeof answer) !=
        sizeof answer)
        answer = (struct label_answer){.label = MAX_LABELS - 1};
    const uint64_t state = (uint64_t)key_label(answer.label) << SITE_KEY_SHIFT | interval |
                           (answer.trigger & MAX_TRIGGERS) << 1 | (answer.is_on != 0);
    query->state = site_state_with_name(add_hash(state, hash_of(category) * 3), name);
}

static ALWAYS_INLINE bool is_current(const struct buffer_writer *writer, uint64_t state)
{
    return state && (state & INTERVAL_FIELD) == interval_field(writer);
}

static ALWAYS_INLINE uint64_t off_if_stopped(const struct buffer_writer *writer, uint64_t state)
{
    return writer->config.categories ? state : state & ~(uint64_t)SITE_ON;
}

/* It asks even while stopped, so that the session knows which categories there are. */
static NOINLINE uint64_t look_up_slow(uint64_t *site, const char *category, const char *name)
{
    const struct buffer_writer *writer = writer_prepare();

    if (!writer)
        return 0;
    site = site ? site : shared_site(category);
    uint64_t state = site ? __atomic_load_n(site, __ATOMIC_RELAXED) : 0;
    if (!is_current(writer, state)) {
        struct site_query query = {writer, category, name};
        side_stack_run(ask_manager, &query);
        state = query.state;
        if (site)
            __atomic_store_n(site, state, __ATOMIC_RELAXED);
    }
    return off_if_stopped(writer, state);
}

uint64_t site_state_look_up(uint64_t *site, const char *category, const char *name)
{
    const struct buffer_writer *writer = this_writer;

    if (LIKELY(site) && LIKELY(writer_is_ready(writer))) {
        const uint64_t state = __atomic_load_n(site, __ATOMIC_RELAXED);
        if (LIKELY(is_current(writer, state)))
            return off_if_stopped(writer, state);
    }
    return look_up_slow(site, category, name);
}
