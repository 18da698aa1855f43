#include "manager/processes/provider_control.h"

#include "manager/events/fibers.h"
#include "protocol/categories.h"
#include "protocol/words.h"

static const char *initial_categories(const struct provider_table *providers,
                                      const struct provider *provider)
{
    return provider->spec && provider->spec->categories ? provider->spec->categories
                                                        : providers->categories;
}

bool provider_control_allows(const struct provider_table *providers,
                             const struct provider *provider, const char *category)
{
    return providers->is_recording &&
           (category_list_allows(initial_categories(providers, provider), category) ||
            (providers->more_categories &&
             category_list_allows(providers->more_categories, category)));
}

void provider_control_set_config(const struct provider_table *providers, struct provider *provider)
{
    struct thread_config *config = &provider->config;

    config->interval = providers->recording->intervals->latest;
    config->clearings = providers->clearings;
    config->categories = providers->is_recording ? category_bit(CATEGORY_ANY) : 0;
    for (enum category category = 0; category < BUILT_IN_CATEGORIES; category++)
        if (provider_control_allows(providers, provider, CATEGORY_NAMES[category]))
            config->categories |= category_bit(category);
}

void provider_control_follow_scheduling(const struct provider *provider)
{
    if (provider->pid && provider->state != PROVIDER_ENDED &&
        provider->config.categories & category_bit(CATEGORY_SCHED))
        scheduling_follow(provider->recording->scheduling, provider->pid);
}

static void send_config(void *id, void *value, void *providers)
{
    struct provider *provider = value;

    (void)id;
    provider_control_set_config(providers, provider);
    for (guint i = 0; provider->state != PROVIDER_ENDED && i < provider->readers->len; i++)
        buffer_reader_send_config(provider->readers->pdata[i], &provider->config);
    provider_control_follow_scheduling(provider);
}

static void follow_rules(void *id, void *value, void *providers)
{
    struct provider *provider = value;

    if (provider->state == PROVIDER_ENDED)
        return;
    actions_follow_rules(provider->actions);
    for (guint i = 0; i < provider->readers->len; i++)
        actions_show(provider->actions,
                     ((struct buffer_reader *)provider->readers->pdata[i])->buffer);
    send_config(id, provider, providers);
}

void provider_control_replace_rules(struct provider_table *providers, struct rules *rules)
{
    rules_free(providers->recording->rules);
    providers->recording->rules = rules;
    g_hash_table_foreach(providers->by_id, follow_rules, providers);
}

/* As many of the additions as the limit leaves room for; NULL if that is none. */
static char *additions_that_fit(const char *initial, const char *additions)
{
    GString *kept = g_string_new(NULL);
    unsigned count = 0;
    struct word item;

    while (initial && word_next(&initial, &item))
        count++;
    while (additions && count < MAX_CATEGORIES && word_next(&additions, &item)) {
        if (item.text[0] != '-' || kept->len > 0)
            g_string_append_printf(kept, "%.*s,", (int)item.length, item.text);
        count++;
    }
    return g_string_free(kept, kept->len == 0);
}

void provider_control_start(struct provider_table *providers, const char *more_categories)
{
    struct recording *recording = providers->recording;
    const uint64_t now = timebase_now(recording->timebase);

    if (!recording->has_begun)
        recording->run.start_ns = now;
    recording->has_begun = true;
    recording->run.window_only |= providers->unfinished > 0;
    intervals_begin(recording->intervals, now, recording->settings->min_duration_ns);
    recording->min_duration_ns =
        MAX(recording->min_duration_ns, recording->settings->min_duration_ns);
    g_free(providers->more_categories);
    providers->more_categories = additions_that_fit(providers->categories, more_categories);
    providers->is_recording = true;
    g_hash_table_foreach(providers->by_id, send_config, providers);
}

static void save_if_idle(void *reader, void *unused)
{
    (void)unused;
    if (((struct buffer_reader *)reader)->provider->state != PROVIDER_ENDED)
        buffer_reader_save_if_idle(reader);
}

static void end_interval(void *reader, void *unused)
{
    (void)unused;
    buffer_reader_end_interval(reader);
}

/* No buffer speaks for a stack that is parked. */
static void end_fibers(void *id, void *provider, void *unused)
{
    (void)id, (void)unused;
    fibers_end_all(provider, INTERVAL_GOES_ON);
}

void provider_control_stop(struct provider_table *providers)
{
    struct recording *recording = providers->recording;

    provider_table_each_reader(providers, save_if_idle, NULL);
    providers->is_recording = false;
    g_hash_table_foreach(providers->by_id, send_config, providers);
    scheduling_stop(recording->scheduling);
    intervals_end(recording->intervals, timebase_now(recording->timebase));
    recording->run.window_only |= providers->unfinished > 0;
    workers_pause(providers->workers);
    provider_table_each_reader(providers, end_interval, NULL);
    g_hash_table_foreach(providers->by_id, end_fibers, NULL);
    workers_resume(providers->workers);
}

void provider_control_close(struct provider_table *providers)
{
    atomic_store(&arena_control(providers->arena)->closed, SESSION_IS_CLOSED);
    g_hash_table_foreach(providers->by_id, send_config, providers);
}

static void forget_reader(void *reader, void *unused)
{
    (void)unused;
    buffer_reader_reset(reader);
}

static void forget_provider(void *id, void *provider, void *unused)
{
    (void)id, (void)unused;
    provider_forget(provider);
}

void provider_control_clear(struct provider_table *providers)
{
    if (providers->recording->live)
        return;
    workers_pause(providers->workers);
    provider_table_drop_ended(providers);
    provider_table_each_reader(providers, forget_reader, NULL);
    g_hash_table_foreach(providers->by_id, forget_provider, NULL);
    recording_forget(providers->recording);
    providers->recording->run.window_only = providers->config.mode == MODE_CIRCULAR;
    providers->clearings++;
    workers_resume(providers->workers);
}

unsigned provider_control_count_expected(const struct provider_table *providers)
{
    unsigned count = 0;
    GHashTableIter all;
    void *provider;

    for (g_hash_table_iter_init(&all, providers->by_id);
         g_hash_table_iter_next(&all, NULL, &provider);)
        count += ((struct provider *)provider)->state == PROVIDER_EXPECTED;
    return count;
}
