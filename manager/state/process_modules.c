#include "manager/state/process_modules.h"

#include "manager/util/locked.h"

/* Generated code and damaged events have addresses that no scan will find. */
enum { MAX_FRUITLESS_SCANS = 1000 };

static void load_locked(struct process_state *process, const struct mapping *mapping)
{
    if (address_space_load(process->space, mapping))
        actions_load(process->actions, mapping);
}

void process_load_module(struct process_state *process, const struct mapping *mapping)
{
    LOCKED(&process->modules_lock);
    load_locked(process, mapping);
}

void process_unload_module(struct process_state *process, uint64_t start)
{
    LOCKED(&process->modules_lock);

    actions_unload(process->actions, start);
    address_space_unload(process->space, start,
                         timebase_ticks_now(recording_timebase(process->recording)));
}

/* The lock is held from the reading of the maps on. Otherwise a module could be unloaded in
 * between, and then be loaded here for good. */
void process_scan_modules(struct process_state *process, uint64_t address)
{
    LOCKED(&process->modules_lock);
    g_autoptr(GArray) found =
        modules_missing_from(process->space, recording_symbols(process->recording),
                             (pid_t)process->info->os_pid, address);

    for (guint i = 0; i < found->len; i++)
        load_locked(process, &g_array_index(found, struct mapping, i));
}

bool process_find_mapping(struct process_state *process, uint64_t address, uint64_t ticks,
                          struct mapping *mapping)
{
    static _Atomic unsigned fruitless_scans;

    if (address_space_find(process->space, address, ticks, mapping))
        return true;
    if (address == 0 || fruitless_scans >= MAX_FRUITLESS_SCANS)
        return false;
    process_scan_modules(process, address);
    if (address_space_find(process->space, address, ticks, mapping))
        return true;
    fruitless_scans++;
    return false;
}
