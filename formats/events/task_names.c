#include "formats/events/task_names.h"

#define PROCESS_ARGUMENT "process"

void task_names_init(struct task_names *names)
{
    names->processes = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    names->threads = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
}

void task_names_clear(struct task_names *names)
{
    g_hash_table_unref(names->processes);
    g_hash_table_unref(names->threads);
}

uint64_t thread_record_pid(const struct fxt_record *record)
{
    for (unsigned i = 0; i < record->argument_count; i++)
        if (record->arguments[i].type == FXT_ARGUMENT_KOID &&
            fxt_string_is(record->arguments[i].name, PROCESS_ARGUMENT))
            return record->arguments[i].unsigned_value;
    return 0;
}

bool task_names_feed(struct task_names *names, const struct fxt_record *record)
{
    if (record->kind != FXT_KERNEL_OBJECT ||
        (record->object.type != FXT_OBJECT_PROCESS && record->object.type != FXT_OBJECT_THREAD))
        return false;

    struct task_name *named = g_malloc0(sizeof *named + record->name.length + 1);
    named->id = record->object.koid;
    named->pid = thread_record_pid(record);
    if (record->name.length > 0)
        memcpy(named->name, record->name.text, record->name.length);
    g_hash_table_add(record->object.type == FXT_OBJECT_THREAD ? names->threads : names->processes,
                     named);
    return true;
}

static const char *name_in(GHashTable *table, uint64_t id)
{
    const struct task_name *named = g_hash_table_lookup(table, &id);

    return named ? named->name : "";
}

const char *task_names_process(const struct task_names *names, uint64_t pid)
{
    return name_in(names->processes, pid);
}

const char *task_names_thread(const struct task_names *names, uint64_t tid)
{
    return name_in(names->threads, tid);
}

struct fxt_record process_name_record(uint64_t pid, struct fxt_string name)
{
    return (struct fxt_record){
        .kind = FXT_KERNEL_OBJECT, .name = name, .object = {FXT_OBJECT_PROCESS, pid}};
}

struct fxt_record thread_name_record(struct fxt_thread thread, struct fxt_string name,
                                     struct fxt_argument *argument)
{
    *argument = (struct fxt_argument){.type = FXT_ARGUMENT_KOID,
                                      .name = fxt_string(PROCESS_ARGUMENT),
                                      .unsigned_value = thread.pid};
    return (struct fxt_record){.kind = FXT_KERNEL_OBJECT,
                               .name = name,
                               .arguments = argument,
                               .argument_count = 1,
                               .object = {FXT_OBJECT_THREAD, thread.tid}};
}
