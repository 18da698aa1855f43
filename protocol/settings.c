#include "protocol/settings.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "protocol/categories.h"
#include "protocol/layout.h"
#include "protocol/pattern_list.h"
#include "protocol/quantity.h"
#include "protocol/rendezvous.h"
#include "protocol/trigger_list.h"
#include "protocol/words.h"

#define FIELD(member) .offset = offsetof(struct settings, member)
#define PATTERNS "a list of globs for names, file:GLOB, module:GLOB, or @FILE if that can be read"
#define ON_OR_OFF "on, off (or 1, 0, yes, no, true, false)"

const struct setting SETTINGS[] = {
    {"OUTPUT", SETTING_TEXT, FIELD(output), .default_value = "fxtprof-%n-%p.fxt",
     .meaning = "The trace file; %n is the program, %p its pid, %h the host, %r the MPI rank",
     .accepted = "a path", .letter = 'o'},
    {"CATEGORIES", SETTING_TEXT, FIELD(categories), .default_value = "all",
     .meaning = "What to record: function, thread, lock, heap, sched, io, log, cpu and the "
                "program's own; net* matches a prefix, -heap removes",
     .accepted = "a list of at most 5000 names, each of at most 100 bytes",
     .is_valid = category_list_within_limits},
    {"BUDGET", SETTING_COUNT, FIELD(budget), .default_value = "2M",
     .meaning = "Timeline events kept; the profile counts every call regardless",
     .accepted = "a count from 1 to 1G, such as 500k or 2M, or all", .min = 1, .max = 1000000000,
     .unlimited = "all"},
    {"MODE", SETTING_CHOICE, FIELD(mode), .default_value = "streaming",
     .meaning = "Keep the whole run, its last moments (circular) or its first (oneshot)",
     .accepted = "streaming, circular, oneshot"},
    {"BUFFER", SETTING_BYTES, FIELD(buffer_bytes), .default_value = "auto",
     .meaning = "The most that each thread buffers; a call takes 32 bytes. With auto that is 4MiB, "
                "and 8MiB for a streaming thread that fills it quickly",
     .accepted = "a size from 4KiB to 256MiB, or auto", .unlimited = "auto", .min = 4000,
     .max = MAX_BUFFER_BYTES},
    {"OVERFLOW", SETTING_CHOICE, FIELD(overflow), .default_value = "wait",
     .meaning = "When the manager falls behind: wait for it, or drop events and count them",
     .accepted = "wait, drop"},
    {"HEAP_SAMPLE", SETTING_BYTES, FIELD(heap_sample), .default_value = "0",
     .meaning = "The mean number of bytes between sampled allocations; 0 records them all",
     .accepted = "a size up to 1GiB, such as 512KiB", .max = 1 << 30},
    {"SAMPLE", SETTING_RATE, FIELD(sample_hz), .default_value = "1kHz",
     .meaning = "Stack samples for each second of a thread's CPU time",
     .accepted = "a rate up to 20kHz, such as 99Hz or 4k, or off", .max = 20000},
    {"SAMPLER", SETTING_CHOICE, FIELD(sampler), .default_value = "perf",
     .meaning = "What takes the samples: the kernel, or a timer that sends the program a signal",
     .accepted = "perf, timer"},
    {"PATCH", SETTING_TEXT, FIELD(patch),
     .meaning = "Trace these functions without recompiling; auto is the program and its libraries, "
                "except the C and C++ runtimes",
     .accepted = "auto, or " PATTERNS, .letter = 'P', .is_valid = pattern_list_is_readable},
    {"ARGS", SETTING_TEXT, FIELD(args),
     .meaning = "Record the arguments and return values of these functions; NAME@2 takes two "
                "integers if there is no debug information",
     .accepted = PATTERNS, .is_valid = pattern_list_is_readable},
    {"ONLY", SETTING_TEXT, FIELD(only), .meaning = "Record only these functions and what they call",
     .accepted = PATTERNS, .is_valid = pattern_list_is_readable},
    {"EXCLUDE", SETTING_TEXT, FIELD(exclude),
     .meaning = "Hide these functions, but not what they call", .accepted = PATTERNS,
     .is_valid = pattern_list_is_readable},
    {"DEPTH", SETTING_COUNT, FIELD(depth), .meaning = "Record only so many levels of calls",
     .accepted = "a count from 1 to 1M", .min = 1, .max = 1000000},
    {"MIN_DURATION", SETTING_DURATION, FIELD(min_duration_ns),
     .meaning = "Leave shorter calls off the timeline; the profile counts them regardless",
     .accepted = "a time, such as 10us or 1.5ms"},
    {"MUTE", SETTING_CHOICE, FIELD(mute), .default_value = "off",
     .meaning = "auto switches off the hooks of functions that prove hot and tiny; it is the "
                "default with PATCH=auto",
     .accepted = "off, auto", .may_be_unset = true},
    {"MUTE_CALLS", SETTING_COUNT, FIELD(mute_calls), .default_value = "2000",
     .meaning = "The calls of a function that are timed before it may be muted",
     .accepted = "a count from 1 to 1G", .min = 1, .max = 1000000000},
    {"MUTE_BELOW", SETTING_DURATION, FIELD(mute_below_ns), .default_value = "2us",
     .meaning = "The mean time of a call under which a function is tiny",
     .accepted = "a time from 1ns to 1s", .min = 1, .max = 1000000000},
    {"SESSION", SETTING_TEXT, FIELD(session),
     .meaning = "Join this session of `fxtprof session init`, now or when it appears",
     .accepted = SESSION_NAMES_ACCEPTED, .is_valid = session_name_is_valid},
    {"START", SETTING_CHOICE, FIELD(start), .default_value = "now",
     .meaning = "Record from the beginning, or only after `fxtprof session start PID`",
     .accepted = "now, paused"},
    {"CHILDREN", SETTING_CHOICE, FIELD(children), .default_value = "inherit",
     .meaning = "Trace the child processes that inherit the preload, all of them (force), or none",
     .accepted = "inherit, force, off"},
    {"TRIGGER", SETTING_TEXT, FIELD(trigger),
     .meaning = "Write a numbered snapshot when a call or an annotated duration is slow",
     .accepted = "up to 63 patterns, each with a limit, such as handle_request>10ms,flush_*>1s",
     .is_valid = trigger_list_is_valid},
    {"SNAPSHOT_INTERVAL", SETTING_DURATION, FIELD(snapshot_interval_ns), .default_value = "1s",
     .meaning = "The least time between two numbered snapshots",
     .accepted = "a time, such as 0, 500ms or 10s"},
    {"MAX_SNAPSHOTS", SETTING_COUNT, FIELD(max_snapshots), .default_value = "20",
     .meaning = "The most numbered snapshots that a session writes", .accepted = "a count up to 1M",
     .max = 1000000},
    {"CLOCK", SETTING_CHOICE, FIELD(clock), .default_value = "auto",
     .meaning = "What the hooks read; auto takes the cycle counter where it can be trusted",
     .accepted = "auto, cycles, monotonic"},
    {"DEBUG_DIRS", SETTING_TEXT, FIELD(debug_dirs),
     .meaning = "Folders to search for debug files, divided by colons", .accepted = "folders"},
    {"DEBUGINFOD", SETTING_SWITCH, FIELD(debuginfod), .default_value = "off",
     .meaning = "Ask the servers in DEBUGINFOD_URLS for missing debug files",
     .accepted = ON_OR_OFF},
    {"QUIET", SETTING_SWITCH, FIELD(quiet), .default_value = "off",
     .meaning = "No message at exit, unless the trace could not be written", .accepted = ON_OR_OFF,
     .letter = 'q'},
    {NULL},
};

static bool parse_choice(const char *words, const char *text, uint64_t *value)
{
    struct word word;

    for (uint64_t position = 0; word_next(&words, &word); position++) {
        struct word typed = word_of(text);
        if (typed.length == word.length && word_begins(typed, word.text)) {
            *value = position;
            return true;
        }
    }
    return false;
}

static bool parse_number(const struct setting *setting, const char *text, uint64_t *value)
{
    switch (setting->type) {
    case SETTING_CHOICE:
        return parse_choice(setting->accepted, text, value);
    case SETTING_SWITCH:
        if (!parse_choice("off on 0 1 no yes false true n y", text, value))
            return false;
        *value %= 2;
        return true;
    case SETTING_COUNT:
        return quantity_parse_count(text, value);
    case SETTING_BYTES:
        return quantity_parse_bytes(text, value);
    case SETTING_DURATION:
        return quantity_parse_duration(text, value);
    case SETTING_RATE:
        return quantity_parse_rate(word_is(word_of(text), "off") ? "0" : text, value);
    default:
        return false;
    }
}

bool setting_apply(const struct setting *setting, const char *text, struct settings *settings)
{
    char *field = (char *)settings + setting->offset;
    uint64_t value = setting->may_be_unset ? SETTING_UNSET : 0;

    if (word_of(text).length == 0)
        text = setting->may_be_unset ? NULL : setting->default_value;
    if (setting->type == SETTING_TEXT) {
        if (text && setting->is_valid && !setting->is_valid(text))
            return false;
        memcpy(field, &text, sizeof text);
        return true;
    }
    if (text && setting->unlimited && word_is(word_of(text), setting->unlimited))
        value = UINT64_MAX;
    else if (text && (!parse_number(setting, text, &value) || value < setting->min ||
                      (setting->max && value > setting->max)))
        return false;
    memcpy(field, &value, sizeof value);
    return true;
}

const struct setting *setting_find(const char *name, size_t length)
{
    for (const struct setting *setting = SETTINGS; setting->name; setting++)
        if (word_is((struct word){name, length}, setting->name))
            return setting;
    return NULL;
}

void settings_init(struct settings *settings)
{
    for (const struct setting *setting = SETTINGS; setting->name; setting++)
        setting_apply(setting, "", settings);
}

bool settings_patch_is_auto(const struct settings *settings)
{
    const char *list = settings->patch;

    for (struct word item; list && pattern_list_next(&list, &item);)
        if (word_is(item, PATCH_AUTO))
            return true;
    return false;
}

bool settings_mute_is_on(const struct settings *settings)
{
    return settings->mute == SETTING_UNSET ? settings_patch_is_auto(settings)
                                           : settings->mute == MUTE_AUTO;
}

/* If this returns false, `line` says what is wrong. */
static bool read_variable(struct settings *settings, const char *entry, char *line, size_t size)
{
    const char *name = entry + strlen(SETTING_PREFIX);
    size_t length = strcspn(name, "=");
    const char *value = name[length] ? name + length + 1 : "";
    const struct setting *setting = setting_find(name, length);

    if (setting) {
        snprintf(line, size, SETTING_PREFIX "%s=%.60s is not valid; accepted: %s", setting->name,
                 value, setting->accepted);
        return setting_apply(setting, value, settings);
    }
    snprintf(line, size, SETTING_PREFIX "%.*s is not a setting; accepted after " SETTING_PREFIX,
             length < 60 ? (int)length : 60, name);
    for (setting = SETTINGS; setting->name; setting++) {
        size_t used = strlen(line);
        snprintf(line + used, size - used, "%c %s", setting == SETTINGS ? ':' : ',', setting->name);
    }
    return false;
}

static bool begins_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

int output_descriptor(const char *output)
{
    static const char *const FOLDERS[] = {"/dev/fd/", "/proc/self/fd/"};
    enum { MAX_DIGITS = 9 };
    const struct word path = word_of(output);

    if (word_is(path, "-") || word_is(path, "/dev/stdout"))
        return STDOUT_FILENO;
    if (word_is(path, "/dev/stderr"))
        return STDERR_FILENO;
    for (size_t i = 0; i < sizeof FOLDERS / sizeof *FOLDERS; i++) {
        if (!begins_with(path.text, FOLDERS[i]))
            continue;
        const char *number = path.text + strlen(FOLDERS[i]);
        const size_t digits = strspn(number, "0123456789");
        if (digits > 0 && digits <= MAX_DIGITS && number + digits == path.text + path.length)
            return (int)strtol(number, NULL, 10);
    }
    return -1;
}

bool settings_read_environment(struct settings *settings, char *const *environment,
                               void (*complain)(void *context, const char *line), void *context)
{
    bool all_good = true;
    char line[512];

    for (; *environment; environment++) {
        if (!begins_with(*environment, SETTING_PREFIX) ||
            begins_with(*environment, LINK_VARIABLE "=") ||
            read_variable(settings, *environment, line, sizeof line))
            continue;
        complain(context, line);
        all_good = false;
    }
    return all_good;
}
