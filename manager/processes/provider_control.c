#include "manager/processes/provider_control.h"

#include "manager/cpu/cpu_samples.h"
#include "manager/sched/scheduling.h"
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
    struct thread_config config = provider->config;

    config.interval = recording_intervals(providers->recording)->latest;
    config.clearings = providers->clearings;
    config.categories = providers->is_recording ? category_bit(CATEGORY_ANY) : 0;
    for (enum category category = 0; category < BUILT_IN_CATEGORIES; category++)
        if (provider_control_allows(providers, provider, CATEGORY_NAMES[category]))
            config.categories |= category_bit(category);
    provider_set_config(provider, &config);
}

void provider_control_follow_threads(const struct provider_table *providers,
                                     struct provider *provider)
{
    const struct recording *recording = provider->process->recording;

    if (!provider->pid || provider->state == PROVIDER_ENDED)
        return;
    if (provider->config.categories & category_bit(CATEGORY_SCHED))
        scheduling_follow(scheduling_of(recording), provider->pid);
    if (provider->config.categories & category_bit(CATEGORY_CPU))
        cpu_samples_follow(cpu_samples_of(recording), provider->pid);
    wait_poller_follow(providers->poller, provider);
}

static void send_config(void *id, void *value, void *providers)
{
    struct provider *provider = value;

    (void)id;
    provider_control_set_config(providers, provider);
    provider_send_config(provider);
    provider_control_follow_threads(providers, provider);
}

static void follow_rules(void *id, void *value, void *providers)
{
    struct provider *provider = value;

    if (provider->state == PROVIDER_ENDED)
        return;
    actions_follow_rules(provider->process->actions);
    for (guint i = 0; i < provider->buffers->len; i++)
        actions_show(provider->process->actions, provider_buffer(provider, i)->memory);
    send_config(id, provider, providers);
}

void provider_control_replace_rules(struct provider_table *providers, struct rules *rules)
{
    rules_replace(recording_filters(providers->recording)->rules, rules);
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

static uint32_t observed_categories(const struct provider_table *providers)
{
    uint32_t bits = 0;

    for (enum category category = 0; category < BUILT_IN_CATEGORIES; category++)
        if (provider_control_allows(providers, &(struct provider){0}, CATEGORY_NAMES[category]))
            bits |= category_bit(category);
    return bits;
}

void provider_control_start(struct provider_table *providers, const char *more_categories)
{
    if (providers->unfinished > 0)
        recording_mark_partial(providers->recording);
    recording_begin_interval(providers->recording);
    g_free(providers->more_categories);
    providers->more_categories = additions_that_fit(providers->categories, more_categories);
    providers->is_recording = true;
    g_hash_table_foreach(providers->by_id, send_config, providers);
    observer_start(providers->observer, observed_categories(providers));
}

static void save_idle_threads(struct provider *provider, void *unused)
{
    (void)unused;
    provider_save_idle_threads(provider);
}

static void stop_process(void *id, void *provider, void *unused)
{
    (void)id, (void)unused;
    process_state_stop(((struct provider *)provider)->process, INTERVAL_GOES_ON);
}

void provider_control_stop(struct provider_table *providers)
{
    struct recording *recording = providers->recording;

    wait_poller_catch_up(providers->poller);
    provider_table_each_unread(providers, save_idle_threads, NULL);
    providers->is_recording = false;
    g_hash_table_foreach(providers->by_id, send_config, providers);
    observer_stop(providers->observer);
    scheduling_stop(scheduling_of(recording));
    cpu_samples_stop(cpu_samples_of(recording));
    recording_end_interval(recording);
    if (providers->unfinished > 0)
        recording_mark_partial(recording);
    workers_pause(providers->workers);
    provider_table_each_reader(providers, buffer_reader_end_interval);
    g_hash_table_foreach(providers->by_id, stop_process, NULL);
    workers_resume(providers->workers);
}

void provider_control_close(struct provider_table *providers)
{
    atomic_store(&arena_control(providers->arena)->closed, SESSION_IS_CLOSED);
    g_hash_table_foreach(providers->by_id, send_config, providers);
}

static void reset_process(void *id, void *provider, void *unused)
{
    (void)id, (void)unused;
    process_state_reset(((struct provider *)provider)->process);
}

void provider_control_clear(struct provider_table *providers)
{
    if (recording_live(providers->recording))
        return;
    workers_pause(providers->workers);
    provider_table_drop_ended(providers);
    provider_table_each_reader(providers, buffer_reader_reset);
    g_hash_table_foreach(providers->by_id, reset_process, NULL);
    observer_reset(providers->observer);
    recording_reset(providers->recording);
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
