/* The one table of settings. It drives the FXTPROF_ variables, the flags of `fxtprof record` and
 * their help. The manager reads the settings and tells the providers what they need to know. */
#ifndef PROTOCOL_SETTINGS_H
#define PROTOCOL_SETTINGS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SETTING_PREFIX "FXTPROF_"
#define BUDGET_ALL UINT64_MAX
#define BUFFER_AUTO UINT64_MAX
#define SETTING_UNSET UINT64_MAX
#define PATCH_AUTO "auto"

enum buffering_mode { MODE_STREAMING, MODE_CIRCULAR, MODE_ONESHOT };
enum overflow_policy { OVERFLOW_WAIT, OVERFLOW_DROP };
enum start_choice { START_NOW, START_PAUSED };
enum children_choice { CHILDREN_INHERIT, CHILDREN_FORCE, CHILDREN_OFF };
enum mute_choice { MUTE_OFF, MUTE_AUTO };
enum sampler_choice { SAMPLER_PERF, SAMPLER_TIMER };
enum clock_choice { CLOCK_CHOICE_AUTO, CLOCK_CHOICE_CYCLES, CLOCK_CHOICE_MONOTONIC };

/* The strings belong to whoever supplied them, and are NULL where a setting has no value. A choice
 * is the position of its word in the table, and the enums above follow that order. */
struct settings {
    const char *output;
    const char *categories;
    uint64_t budget;
    uint64_t mode;
    uint64_t buffer_bytes;
    uint64_t overflow;
    const char *session;
    uint64_t start;
    uint64_t children;
    const char *trigger;
    uint64_t snapshot_interval_ns;
    uint64_t max_snapshots;
    const char *patch, *args;
    const char *only, *exclude;
    uint64_t depth, min_duration_ns;
    uint64_t mute; /* or SETTING_UNSET; ask settings_mute_is_on */
    uint64_t mute_calls, mute_below_ns;
    uint64_t heap_sample;
    uint64_t sample_hz, sampler;
    uint64_t clock;
    const char *debug_dirs;
    uint64_t debuginfod;
    uint64_t quiet;
};

enum setting_type {
    SETTING_TEXT,
    SETTING_CHOICE,
    SETTING_SWITCH, /* its flag takes no value */
    SETTING_COUNT,
    SETTING_BYTES,
    SETTING_DURATION,
    SETTING_RATE, /* a count for each second, or off for 0 */
};

struct setting {
    const char *name; /* after the prefix; the flag is the same in lower case, with dashes */
    enum setting_type type;
    size_t offset;
    const char *default_value; /* NULL: none */
    const char *meaning;
    const char *accepted;  /* for a choice, its words */
    uint64_t min, max;     /* a `max` of 0 sets no limit */
    const char *unlimited; /* a word that stands for UINT64_MAX */
    char letter;           /* of its short flag, if it has one */
    /* Its default depends on other settings, so its field is SETTING_UNSET unless it is given. */
    bool may_be_unset;
    bool (*is_valid)(const char *text);
};

/* Ends with an entry whose name is NULL. */
extern const struct setting SETTINGS[];

/* Finds a setting by its name without the prefix. Returns NULL if there is none. */
const struct setting *setting_find(const char *name, size_t length);

/* Sets one setting from text; empty text means the default. Returns false, and changes nothing, if
 * the text is not valid. `settings` may keep a pointer to the text. */
bool setting_apply(const struct setting *setting, const char *text, struct settings *settings);

void settings_init(struct settings *settings);

/* Whether PATCH has the item `auto`. */
bool settings_patch_is_auto(const struct settings *settings);

/* Whether hot and tiny functions are muted: with MUTE=auto, or with PATCH=auto unless MUTE=off. */
bool settings_mute_is_on(const struct settings *settings);

/* The descriptor that an output such as - or /dev/fd/3 names, or -1 if it names none. */
int output_descriptor(const char *output);

/* Applies each FXTPROF_ variable. A bad value or an unknown name changes nothing, and `complain`
 * gets one line about it. Returns whether all were good. */
bool settings_read_environment(struct settings *settings, char *const *environment,
                               void (*complain)(void *context, const char *line), void *context);

#endif
