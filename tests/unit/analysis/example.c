#include "tests/unit/analysis/example.h"

#include "analysis/profile/profile_builder.h"

#define MS UINT64_C(1000000)
#define ADD(table, kind, ...)                                                                      \
    profile_builder_add(builder, SCHEMA_##table, &(struct profile_##kind){__VA_ARGS__})

enum { PID = 100, PEEKS = 1000000 };

static struct profile_symbol symbol(const char *name, uint32_t line)
{
    return (struct profile_symbol){name, "/src/app.c", line, 0, 0x1000 + line};
}

/* Adds a path, and its share of the function's and the edge's figures. */
static uint32_t add_path(struct profile_builder *builder, struct profile_symbol place,
                         uint32_t caller, struct profile_node node, uint64_t nested_calls,
                         uint64_t stall_total_ns)
{
    uint64_t mean = node.total_ns / node.calls;
    struct histogram durations = {histogram_bucket(mean), 1, &node.calls};
    node.function =
        ADD(FUNCTIONS, function, place, node.calls, node.total_ns, node.self_ns, mean, mean,
            durations, false, node.calls, nested_calls, stall_total_ns, node.stall_self_ns);
    ADD(EDGES, edge, caller, node.function, node.calls, node.total_ns);
    return profile_builder_add(builder, SCHEMA_NODES, &node);
}

static void add_calls(struct profile_builder *builder, const char *render_name, uint64_t render_ns)
{
    uint64_t total = 90 * MS + render_ns;
    uint32_t top = add_path(builder, symbol("main", 40), PROFILE_NONE,
                            (struct profile_node){PROFILE_NONE, 0, 1, total, 5 * MS, 0},
                            PEEKS + 1000 + 110, 2 * MS);
    uint32_t parse =
        add_path(builder, symbol("parse", 20), EXAMPLE_MAIN,
                 (struct profile_node){top, 0, 100, 84 * MS, 32 * MS, 2 * MS}, PEEKS, 2 * MS);
    add_path(builder, symbol("peek", 10), EXAMPLE_PARSE,
             (struct profile_node){parse, 0, PEEKS, 52 * MS, 52 * MS, 0}, 0, 0);
    uint32_t render =
        add_path(builder, symbol(render_name, 30), EXAMPLE_MAIN,
                 (struct profile_node){top, 0, 10, render_ns + MS, render_ns, 0}, 1000, 0);
    add_path(builder, symbol("peek", 10), EXAMPLE_RENDER,
             (struct profile_node){render, 0, 1000, MS, MS, 0}, 0, 0);
    ADD(THREADS, thread, PID, PID, "app", "app", PEEKS + 1111, total, 2 * MS);
    ADD(THREADS, thread, PID, PID + 1, "app", render_name, 0, 0, 0);
}

static void add_waits(struct profile_builder *builder, uint32_t parse, uint32_t render)
{
    uint32_t wrapper = ADD(FRAMES, frame, parse, symbol("std::mutex::lock()", 5), true, true);
    ADD(WAITS, wait, "cache_lock", "pthread_mutex_lock", true, wrapper, render, 7, 14 * MS, 5 * MS);
    ADD(WAITS, wait, "cache_lock", "pthread_mutex_lock", true, render, parse, 3, 6 * MS, 6 * MS);
    ADD(WAITS, wait, "work_ready", "pthread_cond_wait", false, render, parse, 2, 50 * MS, 30 * MS);
    ADD(STUCK, stuck, PID, PID + 2, PID, "left", "pthread_mutex_lock", render, MS);
    ADD(STUCK, stuck, PID, PID, PID + 1, "right", "pthread_mutex_lock", parse, 3 * MS);
    ADD(STUCK, stuck, PID, PID + 1, PID, "left", "pthread_mutex_lock", render, 4 * MS);
}

struct profile *example_profile(const char *render_name, uint64_t growth)
{
    struct profile *profile = profile_new();
    struct profile_builder *builder = profile_builder_new(profile);
    uint64_t start = 1000 * MS, end = start + (100 + 45 * growth) * MS;
    ADD(RUN, run, .command = "./app input.txt", .host = "box", .start_ns = start, .end_ns = end,
        .calls_seen = PEEKS + 1111, .calls_kept = 1111, .probe_inside_ps = 10000,
        .probe_outside_ps = 20000, .peak_heap_bytes = 80000);
    ADD(MODULES, module, "/bin/app", "abcdef01");
    add_calls(builder, render_name, 45 * MS * growth);

    uint32_t top = ADD(FRAMES, frame, PROFILE_NONE, symbol("main", 42), true, false);
    uint32_t parse = ADD(FRAMES, frame, top, symbol("parse", 22), true, false);
    uint32_t render = ADD(FRAMES, frame, top, symbol(render_name, 33), true, false);
    uint32_t parse_again = ADD(FRAMES, frame, render, symbol("parse", 24), true, false);
    add_waits(builder, parse, render);
    ADD(ALLOCATIONS, allocation, PID, parse, 900, 90000, 500, 50000, 0, 0, 300);
    ADD(ALLOCATIONS, allocation, PID, parse_again, 100, 10000, 100, 10000, 1, 100, 0);
    ADD(ALLOCATIONS, allocation, PID, render, 30 * growth, 30000 * growth, 20, 20000, 25, 25000, 0);
    ADD(PROCESSES, process, PID, "app", 80000, start + 60 * MS, end);
    ADD(NOTES, note, "events dropped while the manager was behind", 12);
    profile_builder_free(builder);
    return profile;
}
