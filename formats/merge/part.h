/* The state that the files in this folder share: the parts, which are the input traces with what
 * the first pass learned about them, and the machines that they come from. */
#ifndef FORMATS_MERGE_PART_H
#define FORMATS_MERGE_PART_H

#include "formats/events/origin.h"
#include "formats/merge/merge.h"
#include "formats/util/note_list.h"

/* One boot of one host: within it, equal pids are one process and equal CPUs one CPU. */
struct merge_machine {
    unsigned index;
    unsigned first_cpu, cpu_count;
    GHashTable *ids;        /* from its pids and tids to the merged trace's */
    GHashTable *pid_by_tid; /* from the parts that know each thread's process */

    /* The time that a kernel trace covers. It has every switch, so the other parts' switches in
     * this time are left out. */
    uint64_t kernel_start, kernel_end;
};

struct merge_part {
    const struct merge_input *input;
    char *fxt_path;
    int scratch_fd;

    struct origin origin;
    bool has_profile, has_calls, has_switches;
    uint64_t events, first_time, last_time;
    unsigned cpu_count;
    GHashTable *pid_by_tid;

    unsigned index;
    struct merge_machine *machine;
    int64_t shift;
};

struct merge {
    struct merge_part *parts;
    unsigned count;
    GPtrArray *machines;
    GHashTable *taken_ids;
    uint64_t spare_id;
    uint32_t providers;
    struct record_queue scheduling;
    struct origin origin; /* of the result */
    GPtrArray *notes;
    void (*on_progress)(double share);
};

/* Assigns each part to a machine. */
void merge_find_machines(struct merge *merge);
void merge_machine_free(void *machine);

/* Returns the merged trace's number for a pid or tid. It is unchanged, unless another machine
 * already uses it. */
uint64_t merge_id(struct merge *merge, struct merge_machine *machine, uint64_t id);

/* Sets each part's shift, and the result's origin. */
bool merge_align_clocks(struct merge *merge, GError **error);

/* Returns a name such as "name [rank 3 on host]", for g_free. It is only `name` if there are no
 * ranks or hosts to tell apart. */
char *merge_process_name(const struct merge *merge, const struct merge_part *part,
                         struct fxt_string name);

/* Copies all the records of a part except its profile. */
bool merge_copy(struct merge *merge, const struct merge_part *part, struct fxt_writer *writer,
                GError **error);

/* Writes the sum of the parts' profiles, if any of them stores one. */
bool merge_profiles(struct merge *merge, struct fxt_writer *writer, GError **error);

#endif
