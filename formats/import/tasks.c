#include "formats/import/tasks.h"

#include "formats/events/task_names.h"

/* What is known about one id. Linux uses the same id for a process and for its main thread. */
struct task {
    uint64_t id;
    char *thread_name, *process_name;
    GSList *stacks; /* one for each process that had such a thread, the latest first */
    bool is_process;
};

struct tasks {
    struct fxt_writer *writer;
    struct record_queue *queue;
    GHashTable *by_id;
    GPtrArray *in_order;
    struct task *last;
};

struct tasks *tasks_new(struct fxt_writer *writer, struct record_queue *queue)
{
    struct tasks *tasks = g_new(struct tasks, 1);

    *tasks = (struct tasks){writer, queue, g_hash_table_new(g_int64_hash, g_int64_equal),
                            g_ptr_array_new(), NULL};
    return tasks;
}

static struct task *task_of(struct tasks *tasks, uint64_t id)
{
    if (tasks->last && tasks->last->id == id)
        return tasks->last;

    struct task *task = g_hash_table_lookup(tasks->by_id, &id);
    if (!task) {
        task = g_new0(struct task, 1);
        task->id = id;
        g_hash_table_add(tasks->by_id, task);
        g_ptr_array_add(tasks->in_order, task);
    }
    return tasks->last = task;
}

struct slice_stack *tasks_thread(struct tasks *tasks, struct fxt_thread thread)
{
    struct task *task = task_of(tasks, thread.tid);

    for (GSList *link = task->stacks; link; link = link->next) {
        struct slice_stack *stack = link->data;

        if (thread.pid == 0 || stack->thread.pid == thread.pid) {
            link->data = task->stacks->data;
            return task->stacks->data = stack;
        }
    }
    struct slice_stack *stack = g_new(struct slice_stack, 1);
    thread.pid = thread.pid ? thread.pid : thread.tid;
    slice_stack_init(stack, tasks->writer, tasks->queue, thread);
    task->stacks = g_slist_prepend(task->stacks, stack);
    task_of(tasks, thread.pid)->is_process = true;
    return stack;
}

struct slice_stack *tasks_cpu(struct tasks *tasks, unsigned cpu)
{
    struct task *task = task_of(tasks, FIRST_CPU_TID + cpu);

    if (!task->thread_name) {
        task->thread_name = g_strdup_printf("CPU %u", cpu);
        tasks_name_process(tasks, CPUS_PID, fxt_string("Interrupts and idle"));
    }
    return tasks_thread(tasks, (struct fxt_thread){CPUS_PID, task->id});
}

bool tasks_has_thread(const struct tasks *tasks, uint64_t tid)
{
    const struct task *task = g_hash_table_lookup(tasks->by_id, &tid);

    return task && task->stacks;
}

bool tasks_has_name(const struct tasks *tasks, uint64_t tid)
{
    const struct task *task = g_hash_table_lookup(tasks->by_id, &tid);

    return task && task->thread_name;
}

static void rename_to(char **name, struct fxt_string text)
{
    if (text.length > 0 && !(*name && fxt_string_is(text, *name))) {
        g_free(*name);
        *name = g_strndup(text.text, text.length);
    }
}

void tasks_name_thread(struct tasks *tasks, uint64_t tid, struct fxt_string name)
{
    rename_to(&task_of(tasks, tid)->thread_name, name);
}

void tasks_name_process(struct tasks *tasks, uint64_t pid, struct fxt_string name)
{
    rename_to(&task_of(tasks, pid)->process_name, name);
}

static void write_process(struct tasks *tasks, const struct task *task)
{
    const char *name = task->process_name ? task->process_name : task->thread_name;
    struct fxt_record record = process_name_record(task->id, fxt_string(name));

    if (name && (task->is_process || !task->stacks))
        fxt_write(tasks->writer, &record);
}

static void write_thread(struct tasks *tasks, const struct task *task, uint64_t pid)
{
    struct fxt_argument process;
    struct fxt_record record = thread_name_record((struct fxt_thread){pid, task->id},
                                                  fxt_string(task->thread_name), &process);

    if (task->thread_name || pid != task->id)
        fxt_write(tasks->writer, &record);
}

static void finish_task(struct tasks *tasks, struct task *task)
{
    if (!task->stacks)
        write_thread(tasks, task, task->id);
    for (GSList *link = task->stacks; link; link = link->next) {
        struct slice_stack *stack = link->data;

        write_thread(tasks, task, stack->thread.pid);
        slice_stack_finish(stack);
    }
    g_slist_free_full(task->stacks, g_free);
    g_free(task->thread_name);
    g_free(task->process_name);
    g_free(task);
}

void tasks_finish(struct tasks *tasks)
{
    g_hash_table_unref(tasks->by_id);
    for (guint i = 0; i < tasks->in_order->len; i++)
        write_process(tasks, tasks->in_order->pdata[i]);
    for (guint i = 0; i < tasks->in_order->len; i++)
        finish_task(tasks, tasks->in_order->pdata[i]);
    g_ptr_array_unref(tasks->in_order);
    g_free(tasks);
}
