/* Finds which parts come from the same machine, and assigns ids that keep machines apart. */
#include "formats/merge/part.h"

/* Linux's ids have at most seven digits, so if 1234 clashes on the third machine it becomes
 * 20001234. If that is taken or exceeds LAST_ID, the largest id that every viewer accepts, an id is
 * taken from the unused range that starts at FIRST_SPARE_ID. */
enum { ID_STEP = 10000000, FIRST_SPARE_ID = 5000000, LAST_ID = INT32_MAX };

void merge_machine_free(void *pointer)
{
    struct merge_machine *machine = pointer;

    g_hash_table_unref(machine->ids);
    g_hash_table_unref(machine->pid_by_tid);
    g_free(machine);
}

static struct merge_machine *add_machine(struct merge *merge)
{
    struct merge_machine *machine = g_new(struct merge_machine, 1);

    *machine = (struct merge_machine){.index = merge->machines->len,
                                      .ids = g_hash_table_new(NULL, NULL),
                                      .pid_by_tid = g_hash_table_new(NULL, NULL),
                                      .kernel_start = UINT64_MAX};
    g_ptr_array_add(merge->machines, machine);
    return machine;
}

/* A kernel trace that does not name its host is taken to be from the only host that is named. */
static void fill_in_hosts(struct merge *merge)
{
    const char *host = NULL;

    for (struct merge_part *part = merge->parts; part < merge->parts + merge->count; part++) {
        if (*part->origin.host && host && !g_str_equal(host, part->origin.host))
            return;
        host = *part->origin.host ? part->origin.host : host;
    }
    for (struct merge_part *part = merge->parts; host && part < merge->parts + merge->count;
         part++) {
        if (!*part->origin.host && *part->origin.clock) {
            g_strlcpy(part->origin.host, host, sizeof part->origin.host);
            note_list_add(merge->notes, "%s does not name its host: taken to be %s",
                          part->input->path, host);
        }
    }
}

/* A part fits a machine if it agrees with every part that is already there. */
static bool fits(const struct merge *merge, const struct merge_part *part,
                 const struct merge_machine *machine)
{
    for (const struct merge_part *other = merge->parts; other < part; other++)
        if (other->machine == machine && !origins_share_machine(&part->origin, &other->origin))
            return false;
    return true;
}

static struct merge_machine *machine_for(struct merge *merge, const struct merge_part *part)
{
    for (const struct merge_part *other = merge->parts; other < part; other++)
        if (origins_share_machine(&part->origin, &other->origin) &&
            fits(merge, part, other->machine))
            return other->machine;
    return add_machine(merge);
}

static void copy_entry(void *key, void *value, void *table)
{
    g_hash_table_insert(table, key, value);
}

void merge_find_machines(struct merge *merge)
{
    unsigned cpus = 0;

    fill_in_hosts(merge);
    for (struct merge_part *part = merge->parts; part < merge->parts + merge->count; part++) {
        part->machine = machine_for(merge, part);
        part->machine->cpu_count = MAX(part->machine->cpu_count, part->cpu_count);
        if (!part->origin.threads_only)
            g_hash_table_foreach(part->pid_by_tid, copy_entry, part->machine->pid_by_tid);
    }
    for (guint i = 0; i < merge->machines->len; i++) {
        struct merge_machine *machine = merge->machines->pdata[i];

        machine->first_cpu = cpus;
        cpus += machine->cpu_count;
    }
}

uint64_t merge_id(struct merge *merge, struct merge_machine *machine, uint64_t id)
{
    uint64_t merged = GPOINTER_TO_SIZE(g_hash_table_lookup(machine->ids, GSIZE_TO_POINTER(id)));

    if (merged != 0 || id == 0)
        return merged;
    uint64_t stepped = id + (uint64_t)machine->index * ID_STEP;
    bool may_step = stepped <= LAST_ID;

    for (merged = id; !g_hash_table_add(merge->taken_ids, GSIZE_TO_POINTER(merged));
         may_step = false)
        merged = may_step ? stepped : FIRST_SPARE_ID + merge->spare_id++;
    g_hash_table_insert(machine->ids, GSIZE_TO_POINTER(id), GSIZE_TO_POINTER(merged));
    return merged;
}

char *merge_process_name(const struct merge *merge, const struct merge_part *part,
                         struct fxt_string name)
{
    const struct origin *origin = &part->origin;
    GString *text = g_string_new_len(name.text, (gssize)name.length);
    bool is_labelled = g_str_has_suffix(text->str, "]") && strstr(text->str, " [");

    if (is_labelled || !*origin->host)
        return g_string_free(text, false);
    if (*origin->rank)
        g_string_append_printf(text, " [rank %s on %s]", origin->rank, origin->host);
    else if (merge->machines->len > 1)
        g_string_append_printf(text, " [%s]", origin->host);
    return g_string_free(text, false);
}
