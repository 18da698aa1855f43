/* The profile: the exact statistics of a run, whatever its timeline had to leave out. The manager
 * fills one and stores it in the trace. The commands read it back, or compute one from the events
 * of a trace that has none. A profile has no lock, so only one thread may change it at a time.
 *
 * Rows refer to each other by index. Strings belong to the profile (see profile_intern) and are
 * NULL where unknown. Times are nanoseconds. */
#ifndef ANALYSIS_PROFILE_PROFILE_H
#define ANALYSIS_PROFILE_PROFILE_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "analysis/profile/histogram.h"

#define PROFILE_NONE UINT32_MAX
#define PROFILE_FOLDED (UINT32_MAX - 1)

/* The start of a note that is no loss, but that the exit message and `check` show too. */
#define PROFILE_WARNING "warning: "

struct profile_module {
    const char *path;
    const char *build_id; /* hex */
};

/* A place in the code. */
struct profile_symbol {
    const char *name;
    const char *file;
    uint32_t line;
    uint32_t module;  /* or PROFILE_NONE */
    uint64_t address; /* in the module's file */
};

/* Why a thread was not running. All but the last are kinds of waiting. */
enum off_cpu_kind {
    OFF_CPU_LOCK,
    OFF_CPU_IO,
    OFF_CPU_IDLE,     /* in a condition, sleep, poll or join, or as a suspended fiber */
    OFF_CPU_OTHER,    /* blocked outside the calls that we hook */
    OFF_CPU_RUNNABLE, /* preempted */
    OFF_CPU_KINDS,
};

/* What a thread waits for. These numbers are stored in traces. */
enum awaited {
    AWAITS_UNKNOWN, /* in a trace of release 0.1 */
    AWAITS_LOCK,
    AWAITS_CONDITION, /* or a semaphore, barrier or join */
    AWAITS_CONDITION_OR_TIME,
    AWAITS_INPUT, /* from this one on, the calls are of the category "io" */
    AWAITS_OUTPUT,
    AWAITS_CHILD,
    AWAITS_EVENT,  /* in a poll, a sleep or an accept */
    AWAITS_KERNEL, /* in any other call, or a page fault */
};

static inline bool awaits_io(enum awaited awaited)
{
    return awaited >= AWAITS_INPUT;
}

static inline enum off_cpu_kind off_cpu_kind_of(enum awaited awaited)
{
    if (awaited == AWAITS_INPUT || awaited == AWAITS_OUTPUT)
        return OFF_CPU_IO;
    if (awaited == AWAITS_UNKNOWN || awaited >= AWAITS_KERNEL)
        return OFF_CPU_OTHER;
    return awaited == AWAITS_LOCK ? OFF_CPU_LOCK : OFF_CPU_IDLE;
}

struct profile_function {
    struct profile_symbol symbol;
    uint64_t calls;
    uint64_t total_ns; /* recursion counted once */
    uint64_t self_ns, min_ns, max_ns;
    struct histogram durations;
    bool muted; /* it stopped being timed, so its statistics are partial */

    /* analysis/views/corrected.h needs these to subtract the cost of the hooks. */
    uint64_t outermost_calls; /* the calls that make up total_ns */
    uint64_t nested_calls;    /* of any function, at any depth inside those */
    uint64_t stall_total_ns;  /* the parts of total_ns and self_ns spent waiting for the manager */
    uint64_t stall_self_ns;

    /* The durations of its inherited calls, which began before a fork or before the recording. They
     * are in the totals, but not in calls, min_ns, max_ns or durations. */
    uint64_t inherited_ns;

    uint64_t off_cpu_ns[OFF_CPU_KINDS]; /* parts of self_ns; the rest of it was running */
};

struct profile_edge {
    uint32_t caller; /* a function, or PROFILE_NONE for a thread's outermost calls */
    uint32_t callee;
    uint64_t calls, total_ns; /* of every call, recursive or not */
};

/* A call path. Parents come before their children. */
struct profile_node {
    uint32_t parent;   /* or PROFILE_NONE */
    uint32_t function; /* or PROFILE_FOLDED: the paths past the cap on nodes; calls is then 0 */
    uint64_t calls, total_ns, self_ns;
    uint64_t stall_self_ns;
};

struct profile_thread {
    uint64_t pid, tid;
    const char *process, *name;
    uint64_t calls;
    uint64_t total_ns; /* inside its outermost calls */
    uint64_t stall_ns;
    /* Above 0, the row is the sum of so many threads, and its tid is 0. If they are all the threads
     * of some processes, its pid is 0 too. */
    uint64_t folded_threads, folded_processes;
    uint64_t lifetime_ns;               /* while it was recorded, in calls or not; 0 if unknown */
    uint64_t off_cpu_ns[OFF_CPU_KINDS]; /* parts of that; the rest of it was running */
    uint64_t
        manager_ns; /* the part of OFF_CPU_OTHER spent waiting for the manager, in calls or not */
};

/* The same, also for a trace that knows only the stalls in calls. */
static inline uint64_t profile_manager_ns(const struct profile_thread *row)
{
    return MAX(row->manager_ns, row->stall_ns);
}

static inline uint64_t profile_threads_in_row(const struct profile_thread *row)
{
    return MAX(row->folded_threads, 1);
}

/* Stacks of waits and allocations form a tree of frames; a stack is its innermost frame, or
 * PROFILE_NONE. Callers come before their callees. */
struct profile_frame {
    uint32_t caller;              /* or PROFILE_NONE */
    struct profile_symbol symbol; /* with the line that the frame had reached */
    bool returns_here;            /* the address is a return address, not a function's start */
    bool inlined;                 /* into its caller */
    uint64_t function_start;      /* in the module's file; 0 if unknown */
};

/* An open call that no return address was found for has the line of its definition. */
static inline bool frame_has_definition_line(const struct profile_frame *frame)
{
    return !frame->returns_here && frame->symbol.file && frame->symbol.line;
}

/* The waits on one object that have the same waiting stack and the same releasing stack. */
struct profile_wait {
    const char *object;   /* its variable, or where it was allocated */
    const char *function; /* "pthread_mutex_lock" */
    bool contention;      /* false where waiting is the purpose: conditions, barriers, joins */
    uint32_t waiter, holder;
    uint64_t waits, wait_ns, max_ns;
    bool estimated; /* polling found them, so short ones are missing from `waits` */
};

/* A wait that had not ended when its process or the trace did. analysis/views/unfinished.h tells
 * which of them were only idle. One that awaits I/O is also counted in `io`. */
struct profile_stuck {
    uint64_t pid, tid;
    uint64_t owner_tid; /* 0 if unknown */
    const char *object, *function;
    uint32_t waiter;
    uint64_t wait_ns;
    uint32_t awaits;      /* enum awaited */
    uint64_t awaited_pid; /* the child, or the one holder of a file's lock or a pipe's other end */
    bool was_killed;      /* its process, by a signal */
    bool others_ran;      /* some thread of its process was in no wait */
};

static inline struct profile_wait profile_wait_of_stuck(const struct profile_stuck *stuck)
{
    return (struct profile_wait){stuck->object,  stuck->function, stuck->awaits == AWAITS_LOCK,
                                 stuck->waiter,  PROFILE_NONE,    1,
                                 stuck->wait_ns, stuck->wait_ns};
}

/* The calls of one function of the category "io" that have the same target and stack. */
struct profile_io {
    const char *call;   /* "read" */
    const char *target; /* a path, a pipe, a peer, or words such as "a timer" */
    uint32_t stack;
    uint32_t awaits; /* enum awaited */
    uint64_t calls, bytes;
    uint64_t wait_ns, max_ns; /* in the calls */
    uint64_t blocked_ns;      /* the part of wait_ns that was not spent on a CPU */
    bool estimated;           /* polling found them, so `calls` is too low and `bytes` is 0 */
};

/* The allocations of one stack. Its innermost frame called the allocator. */
struct profile_allocation {
    uint64_t pid;
    uint32_t stack;
    uint64_t allocations, bytes;
    uint64_t peak_blocks, peak_bytes; /* live at its process's peak */
    uint64_t leaked_blocks, leaked_bytes;
    uint64_t short_lived; /* freed before their thread allocated again */
};

/* A process whose heap was followed. */
struct profile_process {
    uint64_t pid;
    const char *name;
    uint64_t peak_bytes;
    uint64_t peak_ns, end_ns; /* when its heap was largest, and when it or the trace ended */
};

/* Only the first is memory that the program has taken for itself. These numbers are stored. */
enum mmap_kind {
    MMAP_ANONYMOUS,
    MMAP_FILE,
    MMAP_RESERVED, /* addresses without access */
    MMAP_KINDS,
};

/* The mappings of one kind that one stack made, in all processes. Its innermost frame called mmap,
 * mremap or mprotect. */
struct profile_mapping {
    uint32_t stack;
    uint32_t kind; /* enum mmap_kind, or one that a later release adds */
    uint64_t mappings, bytes;
    uint64_t peak_bytes; /* live when each process had the most of that kind */
    uint64_t live_bytes; /* when each process or the trace ended */
};

/* The process of a run that had the highest resident size. */
struct profile_resident {
    uint64_t pid; /* 0 if unknown */
    const char *name;
    uint64_t peak_bytes;
    bool is_lower_bound;               /* it ended unseen, and may have grown since it was read */
    uint64_t file_bytes, shared_bytes; /* parts of the largest size that was read */
    bool has_heap;                     /* it ran our library, so the next two are known */
    uint64_t heap_bytes, mapped_bytes; /* the peaks of its heap and of its anonymous mappings */
};

/* Our buffers are in shared memory, but so may the program's own mappings be. */
static inline uint64_t profile_resident_without_buffers(const struct profile_resident *row)
{
    const uint64_t ours = row->shared_bytes - MIN(row->shared_bytes, row->mapped_bytes);

    return row->has_heap ? row->peak_bytes - MIN(row->peak_bytes, ours) : row->peak_bytes;
}

/* A function that PATCH chose, but that was left alone. */
struct profile_unpatched {
    struct profile_symbol symbol;
    const char *reason;
};

/* One of the slowest calls of a function whose values were recorded. */
struct profile_slow_call {
    struct profile_symbol symbol;
    const char *values; /* what follows the name, as in `(depth=2) = 0` */
    uint64_t pid, tid, start_ns, duration_ns;
};

/* The innermost frame of a sample that found its thread in our hooks or stubs, or in the kernel. */
#define PROFILE_OWN_FRAME "[fxtprof]"
#define PROFILE_KERNEL_FRAME "[kernel]"

/* The samples of one stack. The address of its innermost frame is that of the instruction that was
 * about to run, plus 1, so that it is looked up as a return address is. */
struct profile_sample {
    uint32_t stack;
    uint64_t samples;
    uint64_t cpu_ns; /* that they stand for */
};

/* One sample, on the timeline. They are in the order of their times, unless traces were merged. */
struct profile_sample_point {
    uint64_t time_ns, pid, tid;
    uint32_t cpu, stack;
    uint64_t samples; /* more than 1 if the timeline was thinned, or a timer fell behind */
};

/* Something the user should know. With `lost` above 0, that many things are missing. */
struct profile_note {
    const char *text;
    uint64_t lost;
};

/* Starts the text of each note whose `lost` counts events. It is part of the stored format, since
 * exports add those counts up. */
#define PROFILE_EVENTS_LOST "events were "

/* Starts the note that counts the threads without a buffer. It is part of the stored format. */
#define PROFILE_THREADS_LOST "threads were not traced: "

/* Starts each note which says that blocks may look leaked though they were freed. The rest gives
 * the reason. It is part of the stored format, and the runtime has it as DIAGNOSTIC_MISSED_FREES.
 */
#define PROFILE_MISSED_FREES "frees may have been missed: "

/* Starts the note which says that `sample_points` was thinned. It is part of the stored format. */
#define PROFILE_SAMPLES_THINNED "the timeline has one sample in "

/* Starts the note which says that a flight recording has lost its older events. */
#define PROFILE_RINGS_WRAPPED "the rings of "

/* The note which says that a wait that counts as a condition may have been for a lock. It is part
 * of the stored format. */
#define PROFILE_UNKNOWN_FUTEXES                                                                    \
    "some futexes count as conditions only because their callers' names do not say what they are"

/* A snapshot has a note that starts with the first. If a trigger took it, the note goes on with the
 * slow call's name, the second, and a time. */
#define PROFILE_SNAPSHOT "this is a snapshot, taken for "
#define PROFILE_WHICH_TOOK ", which took "

struct profile_run {
    const char *command, *host;
    const char *rank;          /* under mpirun or srun */
    uint64_t start_ns, end_ns; /* on CLOCK_MONOTONIC, as all times in the trace are */
    struct {
        uint64_t monotonic_ns, realtime_ns;
    } wall_clock[2]; /* read together, at the start and at the end; zero if unknown */
    uint64_t calls_seen, calls_kept;
    uint64_t shortest_kept_ns;  /* shorter calls may be missing from the timeline */
    uint64_t probe_inside_ps;   /* what the hooks add to the call they time */
    uint64_t probe_outside_ps;  /* what they add to its caller besides */
    uint64_t peak_heap_bytes;   /* of the process with the highest peak */
    uint64_t heap_sample_bytes; /* above 0, the heap statistics are estimates */
    bool window_only;           /* the profile covers only part of the run */
    bool from_events;           /* computed from a timeline, not stored by the manager */
    bool continues;             /* the trace may hold the profile of a later part of the run */
    const char *patch;          /* the setting PATCH, or else ARGS */
    uint64_t patched_functions; /* of merged runs, the most that any had */
    const char *sampler;        /* "perf" or "timer"; NULL without samples */
    uint64_t sample_period_ns;
    bool samples_omit_kernel; /* time in the kernel was not sampled, for lack of privilege */
    bool has_only_samples;    /* written by `cut`; the rest is counted from events */
    bool has_scheduling; /* without it, only the time in hooked waits is known to be off the CPU */
    bool observed; /* the first process did not run our library, and was seen from the outside */
    bool heap_is_live; /* some process outlasted its recording, so "leaked" means only live */
};

struct profile {
    struct profile_run run;
    GArray *modules, *functions, *edges, *nodes, *threads, *frames, *waits, *stuck, *allocations,
        *notes, *processes, *unpatched, *samples, *sample_points, *mappings, *residents, *io,
        *slow_calls; /* `modules` holds struct profile_module, and so on */
    GStringChunk *strings;
};

/* A row of a table: PROFILE_ROW(profile->nodes, node, 0) is a struct profile_node *. */
#define PROFILE_ROW(table, kind, index) (&g_array_index(table, struct profile_##kind, index))

struct profile *profile_new(void);

/* Frees the profile with its strings and histograms. Accepts NULL. */
void profile_free(struct profile *profile);

/* Returns a copy that lives as long as the profile. Equal strings share one. NULL stays NULL. */
const char *profile_intern(struct profile *profile, const char *text);

/* Returns the name, or a placeholder for NULL. */
static inline const char *profile_name(const char *name)
{
    return name ? name : "(unknown)";
}

/* Returns the path of the symbol's module, or NULL if that is unknown. */
static inline const char *profile_module_path(const struct profile *profile,
                                              const struct profile_symbol *symbol)
{
    if (symbol->module == PROFILE_NONE)
        return NULL;
    return PROFILE_ROW(profile->modules, module, symbol->module)->path;
}

uint64_t profile_sample_count(const struct profile *profile);
uint64_t profile_sampled_ns(const struct profile *profile);

/* Returns NULL if no resident size is known. */
const struct profile_resident *profile_largest_resident(const struct profile *profile);

/* Adds a struct profile_note with the formatted text. */
G_GNUC_PRINTF(3, 4)
void profile_add_note(struct profile *profile, uint64_t lost, const char *format, ...);

/* Returns the first note that starts so, or NULL. */
const struct profile_note *profile_find_note(const struct profile *profile, const char *start);

/* Returns the first note that starts with PROFILE_SAMPLES_THINNED, or NULL. */
const struct profile_note *profile_thinning_note(const struct profile *profile);

#define PROFILE_ERROR g_quark_from_static_string("fxtprof-profile")
enum { PROFILE_ERROR_DAMAGED, PROFILE_ERROR_VERSION, PROFILE_ERROR_LIMIT };

#endif
