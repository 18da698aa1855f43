/* Everything that a session has gathered so far. Decoders fill it, and the trace is written from
 * it. It holds what several families of events share; each family keeps the rest in its own slot
 * (see event_family.h). */
#ifndef MANAGER_STATE_RECORDING_H
#define MANAGER_STATE_RECORDING_H

#include <sys/types.h>

#include "manager/archive/live_archive.h"
#include "manager/calls/profile_shard.h"
#include "manager/calls/stack_table.h"
#include "manager/calls/thread_table.h"
#include "manager/calls/trace_ids.h"
#include "manager/filter/filter_context.h"
#include "manager/filter/patch_plans.h"
#include "manager/state/event_family.h"
#include "manager/timeline/quotas.h"
#include "manager/timeline/timeline.h"
#include "manager/util/intervals.h"
#include "manager/util/timebase.h"

struct recording;

/* The arguments must outlive the recording. `command` is for the trace to state, and may be
 * NULL. */
struct recording *recording_new(const struct settings *settings, const char *command,
                                const struct event_family *const families[FAMILY_COUNT]);
void recording_free(struct recording *recording);

/* Its parts. Any thread may get them, and each says which threads may use it. */

/* These live as long as the recording. */
const struct settings *recording_settings(const struct recording *recording);
struct timebase *recording_timebase(const struct recording *recording);
const struct intervals *recording_intervals(const struct recording *recording);
struct symbol_registry *recording_symbols(const struct recording *recording);
struct trace_ids *recording_ids(const struct recording *recording);
struct diagnostics *recording_diagnostics(const struct recording *recording);
const struct filter_context *recording_filters(const struct recording *recording);
const struct value_layouts *recording_value_layouts(const struct recording *recording);
const struct event_family *const *recording_families(const struct recording *recording);
event_handler *const *recording_handlers(const struct recording *recording); /* by event kind */

/* recording_reset replaces these. */
struct shard_pool *recording_shards(const struct recording *recording);
struct stack_table *recording_stacks(const struct recording *recording);
struct thread_table *recording_threads(const struct recording *recording);
struct timeline *recording_timeline(const struct recording *recording);
struct quotas *recording_quotas(const struct recording *recording);
void *recording_family(const struct recording *recording, enum family_id id);

/* NULL unless the timeline is written as the run goes, in place of being kept within a budget. */
struct live_archive *recording_live(const struct recording *recording);

/* Adding to it. Safe on any thread. */

/* See diagnostics_add. */
void recording_note(struct recording *recording, const char *text, uint64_t lost);

/* Offers the timeline the next calls that have ended on a track. `count` is at least 1. */
void recording_keep_calls(struct recording *recording, struct track *track,
                          const struct call *calls, size_t count);

/* Offers the timeline an event, and consumes the caller's reference. See quotas_add. */
void recording_keep_event(struct recording *recording, enum quota_kind kind,
                          struct timeline_event *event, uint64_t weight);

/* Each is called once, when no more events will come for the track or process. */
void recording_end_track(struct recording *recording, struct track *track);
void recording_end_process(struct recording *recording, struct process_info *process);

/* When the first interval since the last reset began. */
uint64_t recording_start_time(const struct recording *recording);

/* The rest is for the main thread. */

/* They live as long as the recording. */
struct patch_plans *recording_patch_plans(const struct recording *recording);

/* Numbers the intervals from a random origin; see intervals.h. Call it before the first. */
void recording_randomize_intervals(struct recording *recording);

void recording_begin_interval(struct recording *recording);
void recording_end_interval(struct recording *recording);

/* Discards all that was recorded. The workers must be paused, every process must have been reset,
 * and there must be no live archive. */
void recording_reset(struct recording *recording);

/* How often that has been done. Pointers into its tables are valid while this stays the same. */
uint32_t recording_resets(const struct recording *recording);

/* As fork(), but the copy gets a recording that it can write. The workers must be paused. */
pid_t recording_fork(struct recording *recording);

/* From now on the timeline goes straight to `archive`, which the recording then owns. */
void recording_start_live(struct recording *recording, struct archive *archive);

/* Writes what is queued, and gives the archive back. */
struct archive *recording_finish_live(struct recording *recording);

/* Has the trace say that its figures cover only part of the run. */
void recording_mark_partial(struct recording *recording);

/* Has the trace say that its first process was only observed, which makes it not empty. */
void recording_mark_observed(struct recording *recording);

/* Has the trace say that a later part of the run may follow in the same file. */
void recording_mark_continued(struct recording *recording);

/* A recording is empty until it is marked as used, when some program is being recorded. */
void recording_mark_used(struct recording *recording);
bool recording_is_empty(const struct recording *recording);

/* Moves the start of the run forward to `time`, if that is later. */
void recording_start_no_earlier(struct recording *recording, uint64_t time);

/* From now on, recording_now returns `time`. */
void recording_stop_clock(struct recording *recording, uint64_t time);
uint64_t recording_now(const struct recording *recording);

/* As recording_now, but if the session is stopped, the time of the stop. */
uint64_t recording_end_time(const struct recording *recording);

/* The longest MIN_DURATION that any interval had. */
uint64_t recording_min_duration(const struct recording *recording);

/* How many events the timeline may hold. It is BUDGET, unless the disk has less room. */
uint64_t recording_budget(const struct recording *recording);
void recording_set_budget(struct recording *recording, uint64_t budget);

/* Fills in what the profile says of the run, apart from the families' figures. */
void recording_export_run(const struct recording *recording, struct profile *profile);

/* The steps of writing a trace, in order, once every process has ended. Each calls the families. */

void recording_flush(struct recording *recording);

/* How much of the budget is taken by records other than calls. */
uint64_t recording_count_records(struct recording *recording);

/* The caller frees the profile. */
struct profile *recording_export(struct recording *recording);

void recording_write_records(struct recording *recording, struct archive *archive);

#endif
