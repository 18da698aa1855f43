#include "cli/common/setting_options.h"

#include <unistd.h>

struct setting_option {
    char *flag, *help;
    char *text; /* as typed */
    gboolean is_on;
};

static void setting_option_clear(void *pointer)
{
    struct setting_option *option = pointer;

    g_free(option->flag);
    g_free(option->help);
    g_free(option->text);
}

static GOptionEntry make_entry(const struct setting *setting, struct setting_option *option)
{
    static const char *const PLACEHOLDERS[] = {
        [SETTING_TEXT] = "TEXT",   [SETTING_CHOICE] = "WORD", [SETTING_SWITCH] = NULL,
        [SETTING_COUNT] = "COUNT", [SETTING_BYTES] = "SIZE",  [SETTING_DURATION] = "TIME",
        [SETTING_RATE] = "RATE",
    };
    const bool is_switch = setting->type == SETTING_SWITCH;
    GString *help = g_string_new(setting->meaning);

    if (setting->type == SETTING_CHOICE)
        g_string_append_printf(help, " [%s]", setting->accepted);
    if (setting->default_value && !is_switch)
        g_string_append_printf(help, " (default: %s)", setting->default_value);
    option->help = g_string_free(help, false);
    option->flag = g_strdelimit(g_ascii_strdown(setting->name, -1), "_", '-');
    return (GOptionEntry){
        .long_name = option->flag,
        .short_name = setting->letter,
        .arg = is_switch ? G_OPTION_ARG_NONE : G_OPTION_ARG_FILENAME,
        .arg_data = is_switch ? (void *)&option->is_on : (void *)&option->text,
        .description = option->help,
        .arg_description = setting->letter == 'o' ? "FILE" : PLACEHOLDERS[setting->type],
    };
}

static bool export_option(const struct setting *setting, const struct setting_option *option)
{
    const char *text = option->is_on ? "on" : option->text;
    g_autofree char *variable = g_strconcat(SETTING_PREFIX, setting->name, NULL);
    struct settings trial;

    if (text && !setting_apply(setting, text, &trial)) {
        cli_misuse("--%s %s is not valid; accepted: %s", option->flag, text, setting->accepted);
        return false;
    }
    return !text || g_setenv(variable, text, true);
}

static void complain(void *unused, const char *line)
{
    (void)unused;
    cli_misuse("%s", line);
}

bool cli_parse_options_and_settings(const struct cli_command *command, const GOptionEntry *entries,
                                    int *argc, char **argv, struct settings *settings)
{
    g_autoptr(GArray) all = g_array_new(true, true, sizeof(GOptionEntry));
    g_autoptr(GArray) options = g_array_new(false, true, sizeof(struct setting_option));
    guint count = 0;

    while (SETTINGS[count].name)
        count++;
    g_array_set_clear_func(options, setting_option_clear);
    g_array_set_size(options, count);
    for (; entries && entries->long_name; entries++)
        g_array_append_vals(all, entries, 1);
    for (guint i = 0; i < count; i++) {
        GOptionEntry entry =
            make_entry(&SETTINGS[i], &g_array_index(options, struct setting_option, i));
        g_array_append_val(all, entry);
    }
    if (!cli_parse_options(command, &g_array_index(all, GOptionEntry, 0), argc, argv))
        return false;
    for (guint i = 0; i < count; i++)
        if (!export_option(&SETTINGS[i], &g_array_index(options, struct setting_option, i)))
            return false;
    settings_init(settings);
    return settings_read_environment(settings, environ, complain, NULL);
}
