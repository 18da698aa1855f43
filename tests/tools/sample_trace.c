/* Writes made-up traces to standard output, for the tests of convert and merge.
 *
 *   sample_trace everything [HOST RANK START_NS WALL_LEAD_NS]
 *       every kind of event and argument, awkward names and times, and a profile
 *   sample_trace calls COUNT THREADS
 *       seeded call trees as a recording without a budget has them: children first, the threads
 *       taking turns
 *   sample_trace nested DEPTH
 *       one recursion */
#include <unistd.h>

#include "analysis/perfetto/perfetto_data.h"
#include "analysis/profile/profile_store.h"
#include "formats/events/function_table.h"
#include "formats/events/loss.h"
#include "formats/events/task_names.h"

#define ARGUMENT(kind, label, member, ...)                                                         \
    ((struct fxt_argument){                                                                        \
        .type = FXT_ARGUMENT_##kind, .name = fxt_string(label), .member = __VA_ARGS__})
#define WITH(...)                                                                                  \
    .arguments = (struct fxt_argument[]){__VA_ARGS__},                                             \
    .argument_count = sizeof((struct fxt_argument[]){__VA_ARGS__}) / sizeof(struct fxt_argument)
#define EVENT(kind, who, when, group, label, ...)                                                  \
    put((struct fxt_record){.time = when,                                                          \
                            .thread = who,                                                         \
                            .category = fxt_string(group),                                         \
                            .name = fxt_string(label),                                             \
                            .event.type = FXT_EVENT_##kind,                                        \
                            __VA_ARGS__})

static const struct fxt_thread MAIN = {100, 100}, WORKER = {100, 101}, CHILD = {200, 200};
static const uint64_t SECOND = 1000000000;

static struct fxt_writer *writer;
static uint64_t base;

static void put(struct fxt_record record)
{
    record.kind = record.kind ? record.kind : FXT_EVENT;
    record.time += base;
    if (record.kind == FXT_EVENT && record.event.type == FXT_EVENT_COMPLETE)
        record.event.end_time += base;
    fxt_write(writer, &record);
}

static void call(struct fxt_thread thread, const char *name, uint64_t start, uint64_t end)
{
    EVENT(COMPLETE, thread, start, CALL_CATEGORY, name, .event.end_time = end,
          WITH(ARGUMENT(STRING, CALL_SOURCE, string, fxt_string("dir with space/app.c:7"))));
}

static void name_thread(struct fxt_thread thread, const char *process, const char *name)
{
    struct fxt_argument argument;

    put(process_name_record(thread.pid, fxt_string(process)));
    put(thread_name_record(thread, fxt_string(name), &argument));
}

static void write_calls(void)
{
    call(MAIN, "leaf", 300, 400);
    call(MAIN, "operator new(unsigned long)", 200, 400);
    call(MAIN, "empty", 500, 500);
    call(MAIN, "main", 100, 9 * SECOND);
    call(MAIN, "twin", 600, 900);
    call(MAIN, "twin's child", 600, 700);
    call(MAIN, "map<\"k\\\", \xc3\xa9>\n\x1b[31m", 1000, 1100);
    call(MAIN, "before a wrap", (1 << 27) - 10, 1 << 27);
    call(MAIN, "after a pause", 5 * SECOND, 5 * SECOND + 1);
    call(WORKER, "work", 2000, 8000);
    EVENT(COMPLETE, WORKER, 8100, CALL_CATEGORY, "annotated", .event.end_time = 8200,
          WITH(ARGUMENT(INT32, "depth", signed_value, -3)));
    EVENT(BEGIN, WORKER, 8500, CALL_CATEGORY, "unfinished");
}

static void write_arguments(bool with_blob)
{
    g_autofree char *long_text = g_strnfill(9000, 'x');

    EVENT(INSTANT, MAIN, 1200, "app", "numbers",
          WITH(ARGUMENT(INT32, "i32", signed_value, INT32_MIN),
               ARGUMENT(UINT32, "u32", unsigned_value, UINT32_MAX),
               ARGUMENT(INT64, "i64", signed_value, INT64_MIN + 1),
               ARGUMENT(UINT64, "u64", unsigned_value, INT64_MAX),
               ARGUMENT(DOUBLE, "real", real, 0.1),
               ARGUMENT(POINTER, "pointer", unsigned_value, 0xdeadbeef),
               ARGUMENT(KOID, "koid", unsigned_value, WORKER.tid),
               ARGUMENT(BOOL, "flag", unsigned_value, 1),
               ARGUMENT(NULL, "nothing", unsigned_value, 0)));
    EVENT(INSTANT, MAIN, 1300, "app", "awkward names",
          WITH(ARGUMENT(INT32, "queue depth", signed_value, 1),
               ARGUMENT(INT32, "category", signed_value, 2),
               ARGUMENT(INT32, "common_pid", signed_value, 3),
               ARGUMENT(INT32, "struct", signed_value, 4),
               ARGUMENT(INT32, "_a_length", signed_value, 5),
               ARGUMENT(INT32, "9_x41_", signed_value, 6)));
    EVENT(INSTANT, MAIN, 1400, "app", "long",
          WITH(ARGUMENT(STRING, "text", string, fxt_string(long_text))));
    if (with_blob)
        EVENT(INSTANT, MAIN, 1500, "app", "bytes",
              WITH(ARGUMENT(BLOB, "data", blob, {"\0\1\xff", 3})));
    /* More types than a compact CTF header can number. */
    for (int i = 0; i < 40; i++) {
        g_autofree char *name = g_strdup_printf("field%d", i);

        EVENT(INSTANT, CHILD, 100 + (uint64_t)i, "app", "typed",
              WITH(ARGUMENT(INT32, name, signed_value, i)));
    }
}

static void write_others(void)
{
    EVENT(COMPLETE, WORKER, 3000, "lock", "pthread_mutex_lock", .event.end_time = 4000,
          WITH(ARGUMENT(POINTER, "object", unsigned_value, 0x1000),
               ARGUMENT(STRING, "name", string, fxt_string("hot_lock"))));
    EVENT(FLOW_BEGIN, MAIN, 150, "lock", "wakeup", .event.id = 1);
    EVENT(FLOW_END, WORKER, 3500, "lock", "wakeup", .event.id = 1);
    EVENT(COUNTER, MAIN, 2600, "heap", "heap", WITH(ARGUMENT(INT64, "bytes", signed_value, 4096)));
    EVENT(ASYNC_BEGIN, MAIN, 2700, "app", "request", .event.id = 5);
    EVENT(ASYNC_INSTANT, WORKER, 4500, "app", "request", .event.id = 5);
    EVENT(ASYNC_END, WORKER, 5000, "app", "request", .event.id = 5);
    EVENT(INSTANT, WORKER, 6000, LOSS_CATEGORY, LOSS_NAME,
          WITH(ARGUMENT(UINT64, LOSS_ARGUMENT, unsigned_value, 77)));
    put((struct fxt_record){
        .kind = FXT_LOG, .time = 2800, .thread = MAIN, .message = fxt_string("hello, log")});
    put((struct fxt_record){.kind = FXT_USERSPACE_OBJECT,
                            .thread = MAIN,
                            .name = fxt_string("hot_lock"),
                            .pointer = 0x1000});
}

static void write_switch(uint64_t time, uint64_t from, uint64_t to, enum fxt_thread_state state)
{
    put((struct fxt_record){
        .kind = FXT_SWITCH,
        .time = time,
        .context_switch = {1, state, {0, from}, {0, to}},
        WITH(ARGUMENT(INT32, "outgoing_weight", signed_value, from ? 120 : INT32_MIN),
             ARGUMENT(INT32, "incoming_weight", signed_value, to ? 120 : INT32_MIN))});
}

static void write_scheduling(void)
{
    write_switch(3900, 0, WORKER.tid, FXT_THREAD_RUNNING);
    write_switch(1900, 0, WORKER.tid, FXT_THREAD_RUNNING);
    write_switch(3100, WORKER.tid, 0, FXT_THREAD_BLOCKED);
    write_switch(9000, WORKER.tid, 0, FXT_THREAD_RUNNING);
    put((struct fxt_record){.kind = FXT_WAKEUP,
                            .time = 3800,
                            .thread.tid = WORKER.tid,
                            .cpu = 1,
                            WITH(ARGUMENT(INT32, "weight", signed_value, 120),
                                 ARGUMENT(KOID, "waker", unsigned_value, MAIN.tid))});
}

#define ADD(table, kind, ...)                                                                      \
    g_array_append_vals(profile->table, &(struct profile_##kind){__VA_ARGS__}, 1)

static void write_profile(const char *host, const char *rank, uint64_t wall_offset)
{
    struct profile *profile = profile_new();
    struct profile_symbol outer = {"main", "app.c", 7, PROFILE_NONE, 0};
    struct profile_symbol inner = {"work", "app.c", 20, PROFILE_NONE, 0};
    uint64_t end = base + 9 * SECOND;

    profile->run = (struct profile_run){"app",
                                        host,
                                        rank,
                                        base,
                                        end,
                                        {{base, base + wall_offset}, {end, end + wall_offset}},
                                        .calls_seen = 1001,
                                        .calls_kept = 12};
    ADD(functions, function, outer, .calls = 1, .total_ns = 9000, .self_ns = 2000);
    ADD(functions, function, inner, .calls = 1000, .total_ns = 7000, .self_ns = 7000);
    ADD(nodes, node, PROFILE_NONE, 0, .calls = 1, .total_ns = 9000, .self_ns = 2000);
    ADD(nodes, node, 0, 1, .calls = 1000, .total_ns = 7000, .self_ns = 7000);
    ADD(threads, thread, MAIN.pid, MAIN.tid, "app", "app", .calls = 1001, .total_ns = 9000);
    ADD(frames, frame, PROFILE_NONE, .symbol = outer);
    ADD(frames, frame, 0, .symbol = inner);
    ADD(waits, wait, "hot_lock", "pthread_mutex_lock", true, 1, 0, 3, 1500, 1000);
    ADD(allocations, allocation, MAIN.pid, 1, 10, 4096, 4, 2048, 1, 512, 0);
    ADD(processes, process, MAIN.pid, "app", 2048, base + 2600, end);
    profile_write(profile, writer);
    perfetto_data_write(profile, writer);
    profile_free(profile);
}

static void write_everything(char **options)
{
    bool is_placed = g_strv_length(options) == 4;

    base = is_placed ? strtoull(options[2], NULL, 10) : 1000 * SECOND;
    write_profile(is_placed ? options[0] : "alpha", is_placed && *options[1] ? options[1] : NULL,
                  is_placed ? strtoull(options[3], NULL, 10) : 1700000000 * SECOND);
    name_thread(MAIN, "app", "app");
    name_thread(WORKER, "app", "a worker with a long name");
    write_calls();
    write_others();
    write_scheduling();
    fxt_writer_select_provider(writer, 2, fxt_string("child"));
    name_thread(CHILD, "child", "child");
    call(CHILD, "main", 50, 7000);
    /* Perfetto does not know blob arguments. */
    write_arguments(g_getenv("WITH_BLOB") != NULL);
}

enum { FUNCTIONS = 200, MAX_DEPTH = 24, TURN = 5000 };

struct walker {
    uint64_t time;
    unsigned depth;
    struct {
        uint64_t start;
        unsigned function;
    } stack[MAX_DEPTH];
};

static void write_call_trees(uint64_t count, unsigned threads)
{
    static struct fxt_slice_template slices[FUNCTIONS];
    g_autofree struct walker *walkers = g_new0(struct walker, threads);
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    uint64_t turn = CLAMP(count / threads, 1, TURN);

    for (unsigned i = 0; i < FUNCTIONS; i++) {
        g_ptr_array_add(texts, g_strdup_printf("function_%u", i));
        g_ptr_array_add(texts, g_strdup_printf("src/file_%u.c:%u", i % 7, i));
        slices[i] = (struct fxt_slice_template){fxt_string(CALL_CATEGORY),
                                                fxt_string(texts->pdata[2 * i]),
                                                fxt_string(CALL_SOURCE),
                                                fxt_string(texts->pdata[2 * i + 1]),
                                                {0}};
    }
    for (uint64_t written = 0; written < count;) {
        uint64_t thread = written / turn % threads;
        struct walker *walker = &walkers[thread];
        uint32_t dice = g_rand_int(random);

        walker->time += 1 + (dice >> 8) % 100;
        if (walker->depth == 0 || (walker->depth < MAX_DEPTH && dice % 2)) {
            walker->stack[walker->depth].start = walker->time;
            walker->stack[walker->depth++].function = (dice >> 16) % FUNCTIONS;
        } else {
            walker->depth--;
            fxt_write_slice(writer, (struct fxt_thread){100, 100 + thread},
                            &slices[walker->stack[walker->depth].function],
                            walker->stack[walker->depth].start, walker->time);
            written++;
        }
    }
    fxt_writer_flush(writer);
}

static void write_recursion(uint64_t depth)
{
    for (uint64_t level = 0; level < depth; level++)
        call(MAIN, "recurse", level, 2 * depth - level);
}

int main(int argc, char **argv)
{
    writer = fxt_writer_new(STDOUT_FILENO);
    fxt_writer_select_provider(writer, 1, fxt_string("app"));
    if (argc == 4 && g_str_equal(argv[1], "calls"))
        write_call_trees(strtoull(argv[2], NULL, 10), (unsigned)strtoul(argv[3], NULL, 10));
    else if (argc == 3 && g_str_equal(argv[1], "nested"))
        write_recursion(strtoull(argv[2], NULL, 10));
    else if (argc >= 2 && g_str_equal(argv[1], "everything"))
        write_everything(argv + 2);
    else
        return 2;
    return fxt_writer_close(writer) != 0;
}
