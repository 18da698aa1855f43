#include "manager/control/configuration.h"

#include <string.h>

#include "manager/processes/provider_control.h"
#include "protocol/categories.h"

/* The version of FXT that the manager writes. */
enum { FORMAT_MAJOR = 0, FORMAT_MINOR = 1 };

enum { MAX_PROVIDER_SPECS = 100, MAX_START_TIMEOUT_MS = 3600000 };

/* Holds the fields until all have proved valid. */
struct session_config {
    GStringChunk *texts;
    struct settings settings;
    GArray *specs;
    guint64 start_timeout_ms;
    bool defers_transfer, is_detached;
};

bool configuration_parse_switch(const char *value, bool *is_on)
{
    struct settings trial;

    if (!value)
        return true;
    if (!setting_apply(setting_find("QUIET", strlen("QUIET")), value, &trial))
        return false;
    *is_on = trial.quiet;
    return true;
}

/* The client names the latest version that it can read. Returns as apply_field does. */
static const char *check_version(const char *text)
{
    g_auto(GStrv) parts = g_strsplit(text, ".", 2);
    guint64 major, minor;

    if (g_strv_length(parts) != 2 ||
        !g_ascii_string_to_unsigned(parts[0], 10, 0, G_MAXUINT32, &major, NULL) ||
        !g_ascii_string_to_unsigned(parts[1], 10, 0, G_MAXUINT32, &minor, NULL))
        return "MAJOR.MINOR";
    return major == FORMAT_MAJOR && minor < FORMAT_MINOR ? "0.1 or later" : NULL;
}

/* Returns as apply_field does. */
static const char *add_spec(struct session_config *config, const char *text)
{
    g_auto(GStrv) parts = g_strsplit(text, ":", 3);
    const guint count = g_strv_length(parts);
    struct settings trial = {0};

    if (config->specs->len == MAX_PROVIDER_SPECS)
        return "at most 100 overrides";
    if (count < 2 || !*parts[0] || strlen(parts[0]) > PROVIDER_NAME_BYTES ||
        (*parts[1] && !setting_apply(setting_find("BUFFER", strlen("BUFFER")), parts[1], &trial)) ||
        (parts[2] && !category_list_within_limits(parts[2])))
        return "NAME:[BUFFER][:CATEGORIES], with a name of at most 100 bytes";
    const struct provider_spec spec = {
        g_string_chunk_insert(config->texts, parts[0]), trial.buffer_bytes,
        parts[2] && *parts[2] ? g_string_chunk_insert(config->texts, parts[2]) : NULL};
    g_array_append_val(config->specs, spec);
    return NULL;
}

/* Returns NULL if the field is valid, and otherwise a description of the values that are. */
static const char *apply_field(struct session_config *config, const char *key, const char *value)
{
    g_autofree char *name = g_ascii_strup(key, -1);
    const struct setting *setting = setting_find(name, strlen(name));

    if (setting)
        return setting_apply(setting, g_string_chunk_insert(config->texts, value),
                             &config->settings)
                   ? NULL
                   : setting->accepted;
    if (strcmp(key, "version") == 0)
        return check_version(value);
    if (strcmp(key, "provider") == 0)
        return add_spec(config, value);
    if (strcmp(key, "start_timeout_ms") == 0)
        return g_ascii_string_to_unsigned(value, 10, 0, MAX_START_TIMEOUT_MS,
                                          &config->start_timeout_ms, NULL)
                   ? NULL
                   : "milliseconds, up to an hour";
    if (strcmp(key, "defer_transfer") == 0)
        return configuration_parse_switch(value, &config->defers_transfer) ? NULL : "on, off";
    if (strcmp(key, "detach") == 0)
        return configuration_parse_switch(value, &config->is_detached) ? NULL : "on, off";
    return strcmp(key, "id") == 0 ? NULL : "a setting, or a field that docs/formats.md lists";
}

char *configuration_apply(struct session *session, const struct control_message *request)
{
    g_autoptr(GArray) specs = g_array_new(false, false, sizeof(struct provider_spec));
    struct session_config config = {session->texts, session->settings, specs,
                                    DEFAULT_START_TIMEOUT_MS};

    for (guint i = 0; i < request->fields->len; i++) {
        const struct control_field *field = control_message_field(request, i);
        const char *accepted = apply_field(&config, field->key, field->value);
        if (accepted)
            return g_strdup_printf("%.100s=%.100s is not valid; accepted: %s", field->key,
                                   field->value, accepted);
    }
    session->settings = config.settings;
    session->specs = g_steal_pointer(&specs);
    session->defers_transfer = config.defers_transfer;
    session->is_detached = config.is_detached;
    session->controller.start_timeout_ms = (guint)config.start_timeout_ms;
    return NULL;
}

char *configuration_change_filters(struct session *session, const struct control_message *request)
{
    static const char *const KEYS[] = {"only", "exclude", "depth", "min_duration"};
    const enum session_state state = session->controller.state;
    struct settings settings = session->settings;
    bool has_any = false;

    if (state != SESSION_INITIALIZED && state != SESSION_STOPPED)
        return NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(KEYS); i++) {
        const struct setting *setting = setting_find(KEYS[i], strlen(KEYS[i]));
        const char *value = control_message_get(request, KEYS[i]);
        if (value && !setting_apply(setting, g_intern_string(value), &settings))
            return g_strdup_printf("%s=%.100s is not valid; accepted: %s", KEYS[i], value,
                                   setting->accepted);
        has_any |= value != NULL;
    }
    if (!has_any)
        return NULL;
    struct rules *rules = rules_new(&settings);
    if (rules_problems(rules)->len > 0) {
        char *problem = g_strdup(rules_problems(rules)->pdata[0]);
        rules_free(rules);
        return problem;
    }
    session->settings = settings;
    provider_control_replace_rules(session->providers, rules);
    return NULL;
}
