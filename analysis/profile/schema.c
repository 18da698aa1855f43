#include "analysis/profile/schema.h"

#define TYPE_OF(member)                                                                            \
    _Generic(((ROW *)NULL)->member,                                                                \
        uint64_t: SCHEMA_U64,                                                                      \
        uint32_t: SCHEMA_U32,                                                                      \
        bool: SCHEMA_BOOL,                                                                         \
        const char *: SCHEMA_STRING,                                                               \
        struct histogram: SCHEMA_HISTOGRAM)

/* clang-format off */
#define FIELD(member, rule) {offsetof(ROW, member), TYPE_OF(member), SCHEMA_##rule, 0, 0}
#define REFERENCE(member, table, sentinel) \
    {offsetof(ROW, member), SCHEMA_REFERENCE, SCHEMA_KEY, SCHEMA_##table, sentinel}
#define SYMBOL \
    FIELD(symbol.name, KEY), \
    FIELD(symbol.file, KEY), \
    FIELD(symbol.line, KEY), \
    REFERENCE(symbol.module, MODULES, PROFILE_NONE), \
    FIELD(symbol.address, FALLBACK_KEY)
#define OFF_CPU \
    FIELD(off_cpu_ns[OFF_CPU_LOCK], SUM), \
    FIELD(off_cpu_ns[OFF_CPU_IO], SUM), \
    FIELD(off_cpu_ns[OFF_CPU_IDLE], SUM), \
    FIELD(off_cpu_ns[OFF_CPU_OTHER], SUM), \
    FIELD(off_cpu_ns[OFF_CPU_RUNNABLE], SUM)

/* A field's position is its number in stored traces: append, never insert or remove. */

#define ROW struct profile_run
static const struct schema_field run_fields[] = {
    FIELD(command, FIRST),
    FIELD(host, FIRST),
    FIELD(rank, FIRST),
    FIELD(start_ns, MIN),
    FIELD(end_ns, MAX),
    FIELD(wall_clock[0].monotonic_ns, FIRST),
    FIELD(wall_clock[0].realtime_ns, FIRST),
    FIELD(wall_clock[1].monotonic_ns, FIRST),
    FIELD(wall_clock[1].realtime_ns, FIRST),
    FIELD(calls_seen, SUM),
    FIELD(calls_kept, SUM),
    FIELD(shortest_kept_ns, MAX),
    FIELD(probe_inside_ps, FIRST),
    FIELD(probe_outside_ps, FIRST),
    FIELD(peak_heap_bytes, MAX),
    FIELD(heap_sample_bytes, MAX),
    FIELD(window_only, MAX),
    FIELD(from_events, MAX),
    FIELD(continues, MAX),
    FIELD(patch, FIRST),
    FIELD(patched_functions, MAX),
    FIELD(sampler, FIRST),
    FIELD(sample_period_ns, FIRST),
    FIELD(samples_omit_kernel, MAX),
    FIELD(has_only_samples, MAX),
    FIELD(has_scheduling, MAX),
    FIELD(observed, MAX),
    FIELD(heap_is_live, MAX),
};
#undef ROW

#define ROW struct profile_module
static const struct schema_field modules_fields[] = {
    FIELD(path, KEY),
    FIELD(build_id, KEY),
};
#undef ROW

#define ROW struct profile_function
static const struct schema_field functions_fields[] = {
    SYMBOL,
    FIELD(calls, SUM),
    FIELD(total_ns, SUM),
    FIELD(self_ns, SUM),
    FIELD(min_ns, MIN),
    FIELD(max_ns, MAX),
    FIELD(durations, SUM),
    FIELD(muted, MAX),
    FIELD(outermost_calls, SUM),
    FIELD(nested_calls, SUM),
    FIELD(stall_total_ns, SUM),
    FIELD(stall_self_ns, SUM),
    FIELD(inherited_ns, SUM),
    OFF_CPU,
};
#undef ROW

#define ROW struct profile_edge
static const struct schema_field edges_fields[] = {
    REFERENCE(caller, FUNCTIONS, PROFILE_NONE),
    REFERENCE(callee, FUNCTIONS, 0),
    FIELD(calls, SUM),
    FIELD(total_ns, SUM),
};
#undef ROW

#define ROW struct profile_node
static const struct schema_field nodes_fields[] = {
    REFERENCE(parent, NODES, PROFILE_NONE),
    REFERENCE(function, FUNCTIONS, PROFILE_FOLDED),
    FIELD(calls, SUM),
    FIELD(total_ns, SUM),
    FIELD(self_ns, SUM),
    FIELD(stall_self_ns, SUM),
};
#undef ROW

#define ROW struct profile_thread
static const struct schema_field threads_fields[] = {
    FIELD(pid, KEY),
    FIELD(tid, KEY),
    FIELD(process, KEY),
    FIELD(name, KEY),
    FIELD(calls, SUM),
    FIELD(total_ns, SUM),
    FIELD(stall_ns, SUM),
    FIELD(folded_threads, SUM),
    FIELD(folded_processes, SUM),
    FIELD(lifetime_ns, SUM),
    OFF_CPU,
    FIELD(manager_ns, SUM),
};
#undef ROW

#define ROW struct profile_frame
static const struct schema_field frames_fields[] = {
    REFERENCE(caller, FRAMES, PROFILE_NONE),
    SYMBOL,
    FIELD(returns_here, KEY),
    FIELD(inlined, KEY),
    FIELD(function_start, FIRST),
};
#undef ROW

#define ROW struct profile_wait
static const struct schema_field waits_fields[] = {
    FIELD(object, KEY),
    FIELD(function, KEY),
    FIELD(contention, KEY),
    REFERENCE(waiter, FRAMES, PROFILE_NONE),
    REFERENCE(holder, FRAMES, PROFILE_NONE),
    FIELD(waits, SUM),
    FIELD(wait_ns, SUM),
    FIELD(max_ns, MAX),
    FIELD(estimated, MAX),
};
#undef ROW

#define ROW struct profile_stuck
static const struct schema_field stuck_fields[] = {
    FIELD(pid, KEY),
    FIELD(tid, KEY),
    FIELD(owner_tid, KEY),
    FIELD(object, KEY),
    FIELD(function, KEY),
    REFERENCE(waiter, FRAMES, PROFILE_NONE),
    FIELD(wait_ns, MAX),
    FIELD(awaits, FIRST),
    FIELD(awaited_pid, FIRST),
    FIELD(was_killed, MAX),
    FIELD(others_ran, MAX),
};
#undef ROW

#define ROW struct profile_allocation
static const struct schema_field allocations_fields[] = {
    FIELD(pid, KEY),
    REFERENCE(stack, FRAMES, PROFILE_NONE),
    FIELD(allocations, SUM),
    FIELD(bytes, SUM),
    FIELD(peak_blocks, SUM),
    FIELD(peak_bytes, SUM),
    FIELD(leaked_blocks, SUM),
    FIELD(leaked_bytes, SUM),
    FIELD(short_lived, SUM),
};
#undef ROW

#define ROW struct profile_note
static const struct schema_field notes_fields[] = {
    FIELD(text, KEY),
    FIELD(lost, SUM),
};
#undef ROW

#define ROW struct profile_process
static const struct schema_field processes_fields[] = {
    FIELD(pid, KEY),
    FIELD(name, FIRST),
    FIELD(peak_bytes, MAX),
    FIELD(peak_ns, FIRST),
    FIELD(end_ns, MAX),
};
#undef ROW

#define ROW struct profile_unpatched
static const struct schema_field unpatched_fields[] = {
    SYMBOL,
    FIELD(reason, KEY),
};
#undef ROW

#define ROW struct profile_sample
static const struct schema_field samples_fields[] = {
    REFERENCE(stack, FRAMES, PROFILE_NONE),
    FIELD(samples, SUM),
    FIELD(cpu_ns, SUM),
};
#undef ROW

#define ROW struct profile_sample_point
static const struct schema_field sample_points_fields[] = {
    FIELD(time_ns, KEY),
    FIELD(pid, KEY),
    FIELD(tid, KEY),
    FIELD(cpu, KEY),
    REFERENCE(stack, FRAMES, PROFILE_NONE),
    FIELD(samples, SUM),
};
#undef ROW

#define ROW struct profile_mapping
static const struct schema_field mappings_fields[] = {
    REFERENCE(stack, FRAMES, PROFILE_NONE),
    FIELD(kind, KEY),
    FIELD(mappings, SUM),
    FIELD(bytes, SUM),
    FIELD(peak_bytes, SUM),
    FIELD(live_bytes, SUM),
};
#undef ROW

#define ROW struct profile_resident
static const struct schema_field residents_fields[] = {
    FIELD(pid, KEY),
    FIELD(name, FIRST),
    FIELD(peak_bytes, MAX),
    FIELD(is_lower_bound, MAX),
    FIELD(file_bytes, MAX),
    FIELD(shared_bytes, MAX),
    FIELD(has_heap, MAX),
    FIELD(heap_bytes, MAX),
    FIELD(mapped_bytes, MAX),
};
#undef ROW

#define ROW struct profile_io
static const struct schema_field io_fields[] = {
    FIELD(call, KEY),
    FIELD(target, KEY),
    REFERENCE(stack, FRAMES, PROFILE_NONE),
    FIELD(awaits, KEY),
    FIELD(calls, SUM),
    FIELD(bytes, SUM),
    FIELD(wait_ns, SUM),
    FIELD(max_ns, MAX),
    FIELD(blocked_ns, SUM),
    FIELD(estimated, KEY),
};
#undef ROW

#define ROW struct profile_slow_call
static const struct schema_field slow_calls_fields[] = {
    SYMBOL,
    FIELD(values, FIRST),
    FIELD(pid, KEY),
    FIELD(tid, KEY),
    FIELD(start_ns, KEY),
    FIELD(duration_ns, MAX),
};
#undef ROW

#define TABLE(member, kind) \
    .name = #member, .row_size = sizeof(struct profile_##kind), \
    .array_offset = offsetof(struct profile, member), \
    .fields = member##_fields, .field_count = G_N_ELEMENTS(member##_fields)

const struct schema_table schema_tables[SCHEMA_TABLES] = {
    [SCHEMA_RUN] = {TABLE(run, run), .presence_offset = offsetof(struct profile_run, end_ns)},
    [SCHEMA_MODULES] = {TABLE(modules, module)},
    [SCHEMA_FUNCTIONS] = {TABLE(functions, function),
                          .presence_offset = offsetof(struct profile_function, calls)},
    [SCHEMA_EDGES] = {TABLE(edges, edge)},
    [SCHEMA_NODES] = {TABLE(nodes, node)},
    [SCHEMA_THREADS] = {TABLE(threads, thread)},
    [SCHEMA_FRAMES] = {TABLE(frames, frame)},
    [SCHEMA_WAITS] = {TABLE(waits, wait)},
    [SCHEMA_STUCK] = {TABLE(stuck, stuck)},
    [SCHEMA_ALLOCATIONS] = {TABLE(allocations, allocation)},
    [SCHEMA_NOTES] = {TABLE(notes, note)},
    [SCHEMA_PROCESSES] = {TABLE(processes, process)},
    [SCHEMA_UNPATCHED] = {TABLE(unpatched, unpatched)},
    [SCHEMA_SAMPLES] = {TABLE(samples, sample)},
    [SCHEMA_SAMPLE_POINTS] = {TABLE(sample_points, sample_point)},
    [SCHEMA_MAPPINGS] = {TABLE(mappings, mapping)},
    [SCHEMA_RESIDENTS] = {TABLE(residents, resident)},
    [SCHEMA_IO] = {TABLE(io, io)},
    [SCHEMA_SLOW_CALLS] = {TABLE(slow_calls, slow_call)},
};
/* clang-format on */

GArray **schema_array(struct profile *profile, enum schema_table_id table)
{
    return &G_STRUCT_MEMBER(GArray *, profile, schema_tables[table].array_offset);
}

unsigned schema_row_count(const struct profile *profile, enum schema_table_id table)
{
    return table == SCHEMA_RUN ? 1 : (*schema_array((struct profile *)profile, table))->len;
}

void *schema_row(const struct profile *profile, enum schema_table_id table, unsigned index)
{
    if (table == SCHEMA_RUN)
        return (void *)&profile->run;
    const GArray *array = *schema_array((struct profile *)profile, table);
    return array->data + (size_t)index * schema_tables[table].row_size;
}

uint64_t schema_get(const struct schema_field *field, const void *row)
{
    switch (field->type) {
    case SCHEMA_U32:
    case SCHEMA_REFERENCE:
        return G_STRUCT_MEMBER(uint32_t, row, field->offset);
    case SCHEMA_BOOL:
        return G_STRUCT_MEMBER(bool, row, field->offset);
    case SCHEMA_STRING:
        return (uintptr_t)G_STRUCT_MEMBER(const char *, row, field->offset);
    default:
        return G_STRUCT_MEMBER(uint64_t, row, field->offset);
    }
}

void schema_set(const struct schema_field *field, void *row, uint64_t value)
{
    switch (field->type) {
    case SCHEMA_U32:
    case SCHEMA_REFERENCE:
        G_STRUCT_MEMBER(uint32_t, row, field->offset) = (uint32_t)value;
        break;
    case SCHEMA_BOOL:
        G_STRUCT_MEMBER(bool, row, field->offset) = value != 0;
        break;
    case SCHEMA_STRING:
        G_STRUCT_MEMBER(const char *, row, field->offset) = (const char *)(uintptr_t)value;
        break;
    default:
        G_STRUCT_MEMBER(uint64_t, row, field->offset) = value;
    }
}
