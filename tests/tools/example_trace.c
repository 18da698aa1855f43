/* Writes traces with known figures to standard output.
 *   example-trace profile NAME GROWTH [partial]   the example profile; partial: a sampled window
 *   example-trace recursion DEPTH                 30 bytes a level: 20 at the peak, 10 leaked
 *   example-trace samples SOURCE [no-kernel|timer] samples of 1 ms on standard input, one a line:
 *       TIME PID TID COUNT FRAME;FRAME...         a frame is NAME, or NAME:LINE in SOURCE
 *   example-trace events                          the events on standard input, one a line:
 *       TYPE TID TIME END-OR-ID CATEGORY NAME [ARGUMENT VALUE] */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "analysis/perfetto/perfetto_data.h"
#include "analysis/profile/profile_builder.h"
#include "analysis/profile/profile_store.h"
#include "tests/unit/analysis/example.h"

static void write_profile(struct fxt_writer *writer, const char *name, uint64_t growth,
                          bool partial)
{
    struct profile *profile = example_profile(name, growth);
    if (partial) {
        profile->run.window_only = true;
        profile->run.heap_sample_bytes = 4096;
        PROFILE_ROW(profile->functions, function, EXAMPLE_PEEK)->muted = true;
    }
    profile_write(profile, writer);
    perfetto_data_write(profile, writer);
    struct fxt_slice_template slice = {.category = fxt_string("function"),
                                       .name = fxt_string("main")};
    fxt_write_slice(writer, (struct fxt_thread){100, 100}, &slice, profile->run.start_ns,
                    profile->run.end_ns);
    profile_free(profile);
}

static void write_recursion(struct fxt_writer *writer, uint64_t depth)
{
    struct profile *profile = profile_new();
    struct profile_builder *builder = profile_builder_new(profile);
    struct profile_frame frame = {PROFILE_NONE, {"descend", .module = PROFILE_NONE}};
    for (uint64_t level = 0; level < depth; level++) {
        frame.caller = profile_builder_frame(builder, &frame);
        profile_builder_add(builder, SCHEMA_ALLOCATIONS,
                            &(struct profile_allocation){1, frame.caller, 3, 30, 2, 20, 1, 10, 0});
    }
    profile_builder_add(builder, SCHEMA_PROCESSES,
                        &(struct profile_process){1, "app", 20 * depth, 1000, 2000});
    perfetto_data_write(profile, writer);
    profile_builder_free(builder);
    profile_free(profile);
}

static uint32_t add_stack(struct profile_builder *builder, const char *text, const char *source)
{
    g_auto(GStrv) names = g_strsplit(text, ";", -1);
    uint32_t stack = PROFILE_NONE;
    for (char **name = names; *name; name++) {
        struct profile_frame frame = {stack, {*name, .module = 0}, true};
        char *colon = strchr(*name, ':');
        if (colon) {
            *colon = '\0';
            frame.symbol.file = source;
            frame.symbol.line = (uint32_t)strtoul(colon + 1, NULL, 10);
        }
        stack = profile_builder_frame(builder, &frame);
    }
    return stack;
}

static void write_samples(struct fxt_writer *writer, const char *source, const char *variant)
{
    enum { PERIOD_NS = 1000000 };
    struct profile *profile = profile_new();
    struct profile_builder *builder = profile_builder_new(profile);
    profile->run = (struct profile_run){
        "./app", .start_ns = PERIOD_NS,
        .sampler = g_strcmp0(variant, "timer") == 0 ? "timer" : "perf",
        .sample_period_ns = PERIOD_NS, .samples_omit_kernel = g_strcmp0(variant, "no-kernel") == 0};
    profile_builder_add(builder, SCHEMA_MODULES, &(struct profile_module){"/bin/app", "abcdef01"});
    for (char line[1 << 16]; fgets(line, sizeof line, stdin);) {
        char *rest = g_strchomp(line);
        uint64_t numbers[4];
        for (unsigned i = 0; i < G_N_ELEMENTS(numbers); i++)
            numbers[i] = strtoull(rest, &rest, 10);
        const struct profile_sample_point point = {numbers[0] * PERIOD_NS,
                                                   numbers[1],
                                                   numbers[2],
                                                   0,
                                                   add_stack(builder, g_strchug(rest), source),
                                                   numbers[3]};
        profile_builder_add(builder, SCHEMA_SAMPLE_POINTS, &point);
        profile_builder_add(
            builder, SCHEMA_SAMPLES,
            &(struct profile_sample){point.stack, point.samples, point.samples * PERIOD_NS});
        profile->run.end_ns = MAX(profile->run.end_ns, point.time_ns);
    }
    profile_write(profile, writer);
    perfetto_data_write(profile, writer);
    profile_builder_free(builder);
    profile_free(profile);
}

static bool write_event(struct fxt_writer *writer, char *line)
{
    static const char *const types[] = {
        [FXT_EVENT_BEGIN] = "begin",       [FXT_EVENT_END] = "end",
        [FXT_EVENT_COMPLETE] = "complete", [FXT_EVENT_ASYNC_BEGIN] = "open",
        [FXT_EVENT_ASYNC_END] = "close",   [FXT_EVENT_FLOW_BEGIN] = "from",
        [FXT_EVENT_FLOW_END] = "to",
    };
    g_auto(GStrv) words = g_strsplit(g_strchomp(line), " ", -1);
    unsigned count = g_strv_length(words), type = 0;
    while (type < G_N_ELEMENTS(types) && g_strcmp0(types[type], words[0]) != 0)
        type++;
    if ((count != 6 && count != 8) || type == G_N_ELEMENTS(types))
        return false;

    /* As in a recording, a named lock's first argument is its address. */
    const bool has_object = count == 8 && strcmp(words[4], "lock") == 0;
    struct fxt_argument arguments[] = {
        {FXT_ARGUMENT_POINTER, fxt_string("object")},
        {FXT_ARGUMENT_STRING, fxt_string(words[6]),
         .string = fxt_string(count == 8 ? words[7] : NULL)},
    };
    uint64_t value = strtoull(words[3], NULL, 10);
    fxt_write(writer, &(struct fxt_record){
                          .kind = FXT_EVENT,
                          .thread = {1, strtoull(words[1], NULL, 10)},
                          .time = strtoull(words[2], NULL, 10),
                          .category = fxt_string(words[4]),
                          .name = fxt_string(words[5]),
                          .arguments = arguments + !has_object,
                          .argument_count = count == 8 ? 1U + has_object : 0,
                          .event = {type, value, value},
                      });
    return true;
}

int main(int argc, char **argv)
{
    struct fxt_writer *writer = fxt_writer_new(STDOUT_FILENO);
    fxt_writer_select_provider(writer, 1, fxt_string("example"));
    bool understood = argc > 1;
    if (argc >= 4 && strcmp(argv[1], "profile") == 0)
        write_profile(writer, argv[2], strtoull(argv[3], NULL, 10), argc > 4);
    else if (argc == 3 && strcmp(argv[1], "recursion") == 0)
        write_recursion(writer, strtoull(argv[2], NULL, 10));
    else if (argc >= 3 && strcmp(argv[1], "samples") == 0)
        write_samples(writer, argv[2], argv[3]);
    else
        for (char line[4096]; understood && fgets(line, sizeof line, stdin);)
            understood = write_event(writer, line);
    return fxt_writer_close(writer) == 0 && understood ? 0 : 1;
}
