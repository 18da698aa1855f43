/* Writes the trace that standard input describes to standard output, a record for each line:
 *
 *   provider ID NAME          process PID NAME           thread TID NAME
 *   slice TID START END NAME  begin TID TIME NAME        end TID TIME
 *   instant TID TIME NAME     counter TID TIME VALUE     wakeup TID TIME
 *   switch TID TIME NEXT_TID [CPU [preempted]], where a TID of 0 is an idle CPU
 *   flow-begin TID TIME ID    flow-step TID TIME ID      flow-end TID TIME ID
 *   async-begin TID TIME ID   async-end TID TIME ID
 *   overflow ID               profile LOST TEXT
 *   children-first TID CALLS SEED, parents-first TID CALLS SEED: that many calls in a random tree
 *
 * Threads 100 to 199 belong to process 100, and so on. A flow or an asynchronous event may have a
 * name after its id. A slice whose name starts with "call" is in the category "function". */
#include <glib.h>
#include <stdio.h>
#include <unistd.h>

#include "analysis/profile/profile_store.h"

enum { MAX_WORDS = 6, FUNCTIONS = 500, MAX_DEPTH = 40, FIRST_TIME = 1000 };

static struct fxt_writer *writer;

struct tree {
    struct fxt_thread thread;
    uint64_t state, now, calls_left;
    bool parents_first, silent;
};

static unsigned draw(struct tree *tree, unsigned bound)
{
    tree->state = tree->state * UINT64_C(6364136223846793005) + 1;
    return (unsigned)((tree->state >> 32) * bound >> 32);
}

static struct fxt_slice_template *function_template(unsigned number)
{
    static struct fxt_slice_template templates[FUNCTIONS];
    static char names[FUNCTIONS][2][16];
    if (!templates[number].name.text) {
        g_snprintf(names[number][0], sizeof names[0][0], "f%u", number);
        g_snprintf(names[number][1], sizeof names[0][0], "tree.c:%u", number);
        templates[number] = (struct fxt_slice_template){fxt_string("function"),
                                                        fxt_string(names[number][0]),
                                                        fxt_string("source"),
                                                        fxt_string(names[number][1]),
                                                        {0}};
    }
    return &templates[number];
}

static void grow_children(struct tree *tree, unsigned depth)
{
    unsigned children = depth <= 1                           ? UINT_MAX
                        : depth < MAX_DEPTH && draw(tree, 2) ? draw(tree, 5)
                                                             : 0;
    for (; children > 0 && tree->calls_left > 0; children--) {
        struct fxt_slice_template *function =
            function_template(depth ? 1 + draw(tree, FUNCTIONS - 1) : 0);
        uint64_t start = tree->now += 1 + draw(tree, 20);
        tree->calls_left--;
        if (tree->parents_first && !tree->silent) {
            struct tree rehearsal = *tree;
            rehearsal.silent = true;
            grow_children(&rehearsal, depth + 1);
            fxt_write_slice(writer, tree->thread, function, start, rehearsal.now);
        }
        grow_children(tree, depth + 1);
        if (!tree->parents_first)
            fxt_write_slice(writer, tree->thread, function, start, tree->now);
    }
    tree->now += 1 + draw(tree, 20);
}

static void write_profile(uint64_t lost, const char *text)
{
    struct profile *profile = profile_new();
    profile_add_note(profile, lost, "%s", text);
    profile_write(profile, writer);
    profile_free(profile);
}

static bool write_event(char **words, const uint64_t *numbers, struct fxt_thread thread)
{
    static const char *const TYPES[] = {"instant",    "counter",     "begin",         "end",
                                        "slice",      "async-begin", "async-instant", "async-end",
                                        "flow-begin", "flow-step",   "flow-end"};
    unsigned type = 0;
    while (type < G_N_ELEMENTS(TYPES) && strcmp(words[0], TYPES[type]) != 0)
        type++;
    if (type == G_N_ELEMENTS(TYPES))
        return false;
    struct fxt_argument value = {FXT_ARGUMENT_UINT64, fxt_string("bytes"),
                                 .unsigned_value = numbers[3]};
    bool is_counter = type == FXT_EVENT_COUNTER;
    const char *name = is_counter ? "heap" : words[words[4] ? 4 : 3];
    fxt_write(writer, &(struct fxt_record){
                          .kind = FXT_EVENT,
                          .time = numbers[2],
                          .thread = thread,
                          .category = fxt_string(name && g_str_has_prefix(name, "call") ? "function"
                                                                                        : "test"),
                          .name = fxt_string(name),
                          .arguments = &value,
                          .argument_count = is_counter,
                          .event = {type, numbers[3], is_counter ? 0 : numbers[3]},
                      });
    return true;
}

static void write_name(struct fxt_thread thread, bool of_thread, const char *name)
{
    struct fxt_argument process = {FXT_ARGUMENT_KOID, fxt_string("process"),
                                   .unsigned_value = thread.pid};
    fxt_write(writer,
              &(struct fxt_record){
                  .kind = FXT_KERNEL_OBJECT,
                  .name = fxt_string(name),
                  .arguments = &process,
                  .argument_count = of_thread,
                  .object = {of_thread ? FXT_OBJECT_THREAD : FXT_OBJECT_PROCESS, thread.tid},
              });
}

static struct fxt_argument weight(const char *name, uint64_t tid)
{
    return (struct fxt_argument){FXT_ARGUMENT_INT32, fxt_string(name),
                                 .signed_value = tid ? FXT_DEFAULT_WEIGHT : FXT_IDLE_WEIGHT};
}

static void write_switch(const uint64_t *numbers, bool preempted)
{
    const struct fxt_argument weights[] = {weight("incoming_weight", numbers[3]),
                                           weight("outgoing_weight", numbers[1])};
    fxt_write(writer, &(struct fxt_record){
                          .kind = FXT_SWITCH,
                          .time = numbers[2],
                          .arguments = weights,
                          .argument_count = G_N_ELEMENTS(weights),
                          .context_switch = {(unsigned)numbers[4],
                                             preempted ? FXT_THREAD_RUNNING : FXT_THREAD_BLOCKED,
                                             {0, numbers[1]},
                                             {0, numbers[3]},
                                             0,
                                             0}});
}

static bool write_line(char **words, const uint64_t *numbers)
{
    const char *what = words[0];
    struct fxt_thread thread = {numbers[1] / 100 * 100, numbers[1]};
    if (g_str_equal(what, "provider"))
        fxt_writer_select_provider(writer, (uint32_t)numbers[1], fxt_string(words[2]));
    else if (g_str_equal(what, "process") || g_str_equal(what, "thread"))
        write_name(thread, g_str_equal(what, "thread"), words[2]);
    else if (g_str_equal(what, "overflow"))
        fxt_write(writer, &(struct fxt_record){.kind = FXT_PROVIDER_EVENT,
                                               .provider = (uint32_t)numbers[1]});
    else if (g_str_equal(what, "profile"))
        write_profile(numbers[1], words[2]);
    else if (g_str_equal(what, "switch"))
        write_switch(numbers, words[5] != NULL);
    else if (g_str_equal(what, "wakeup"))
        fxt_write(writer,
                  &(struct fxt_record){.kind = FXT_WAKEUP, .time = numbers[2], .thread = thread});
    else if (g_str_has_suffix(what, "-first"))
        grow_children(&(struct tree){thread, numbers[3], FIRST_TIME, numbers[2],
                                     g_str_equal(what, "parents-first"), false},
                      0);
    else
        return write_event(words, numbers, thread);
    return true;
}

int main(void)
{
    g_autofree char *line = NULL;
    bool understood = true;
    writer = fxt_writer_new(STDOUT_FILENO);
    for (size_t capacity = 0; understood && getline(&line, &capacity, stdin) > 0;) {
        char *words[MAX_WORDS], *rest = NULL;
        uint64_t numbers[MAX_WORDS];
        for (int i = 0; i < MAX_WORDS; i++) {
            words[i] = strtok_r(i ? NULL : line, " \n", &rest);
            numbers[i] = words[i] ? g_ascii_strtoull(words[i], NULL, 10) : 0;
        }
        understood = !words[0] || write_line(words, numbers);
    }
    if (!understood)
        fprintf(stderr, "make_trace: unknown record '%s'\n", line);
    return fxt_writer_close(writer) == 0 && understood ? 0 : 1;
}
