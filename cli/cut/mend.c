#include "cli/cut/mend.h"

#include <unistd.h>

#include "analysis/slices/event_stub.h"
#include "base/hash.h"
#include "cli/check/examine.h"
#include "cli/check/values.h"
#include "formats/util/packed_record.h"
#include "formats/util/timed_item.h"
#include "fxt/file/scratch.h"
#include "fxt/read/reader.h"

/* A repair can uncover another fault, so the trace is checked again after each round. */
enum { MAX_ROUNDS = 16, MEMORY = 16 << 20 };

struct round {
    struct mended *result;
    struct disk_sort *repairs;
    const struct repair *next;
    /* The records that are to move. Each has the offset that it goes to as its time. */
    struct disk_sort *moved;
    struct timed_item *next_moved;
    struct disk_sort *departures; /* a repair for each place that they leave */
    bool only_moves; /* while records are out of order, the other findings may be mistaken */
    struct fxt_writer *writer;
    GError *error;
};

/* All the repairs of one record. */
struct edit {
    bool has[REPAIR_ACTIONS];
    uint64_t value[REPAIR_ACTIONS]; /* the least that was proposed */
};

typedef void record_step(struct round *round, const struct fxt_record *record, uint64_t offset,
                         const struct edit *edit);

static int by_offset_and_value(const void *left, const void *right)
{
    const struct repair *a = left, *b = right;
    return a->offset != b->offset ? COMPARE(a->offset, b->offset) : COMPARE(a->value, b->value);
}

static struct disk_sort *new_repairs(void)
{
    return disk_sort_new(sizeof(struct repair), by_offset_and_value, MEMORY);
}

static void *next_of(struct round *round, struct disk_sort *sorter)
{
    return round->error ? NULL : disk_sort_next(sorter, &round->error);
}

/* Returns NULL if the record needs no repair. */
static const struct edit *edit_at(struct round *round, uint64_t offset, struct edit *edit)
{
    if (!round->next || round->next->offset != offset)
        return NULL;
    *edit = (struct edit){0};
    for (; round->next && round->next->offset == offset;
         round->next = next_of(round, round->repairs)) {
        if (!edit->has[round->next->action])
            edit->value[round->next->action] = round->next->value;
        edit->has[round->next->action] = true;
    }
    return edit;
}

/* Reads the trace, and takes every repair out of round->repairs. */
static void read_with_edits(struct round *round, const char *path, record_step *step)
{
    round->next = next_of(round, round->repairs);
    struct fxt_reader *reader = round->error ? NULL : fxt_reader_open(path, &round->error);
    struct edit edit;
    for (const struct fxt_record *record;
         !round->error && (record = fxt_reader_next(reader, &round->error));)
        step(round, record, fxt_reader_offset(reader),
             edit_at(round, fxt_reader_offset(reader), &edit));
    fxt_reader_close(reader);
}

/* Of those that go to one place, end events come first and then the longest slices. */
static void pick_up(struct round *round, const struct fxt_record *record, uint64_t offset,
                    const struct edit *edit)
{
    if (!edit || !edit->has[REPAIR_MOVE])
        return;
    struct timed_item item = {.time = edit->value[REPAIR_MOVE],
                              .end = record->event.type == FXT_EVENT_END ? UINT64_MAX
                                                                         : record->event.end_time,
                              .size = (uint32_t)packed_record_size(record)};
    packed_record_store(disk_sort_add(round->moved, &item), record);
    disk_sort_add(round->departures, &(struct repair){offset, 0, REPAIR_MOVE});
    round->result->changed++;
}

static void write_in_order(struct round *round, const struct fxt_record *record, uint64_t offset,
                           const struct edit *edit)
{
    for (; round->next_moved && round->next_moved->time == offset;
         round->next_moved = next_of(round, round->moved))
        fxt_write(round->writer, packed_record_open(round->next_moved + 1));
    if (!edit)
        fxt_write(round->writer, record);
}

static void move_records(struct round *round, const char *path)
{
    round->moved = timed_item_sorter_new(TIMED_BY_TIME_AND_END);
    round->departures = new_repairs();
    read_with_edits(round, path, pick_up);
    disk_sort_free(round->repairs);
    round->repairs = round->departures;
    round->next_moved = next_of(round, round->moved);
    read_with_edits(round, path, write_in_order);
    disk_sort_free(round->moved);
}

/* Returns false if nothing is left of the record. */
static bool apply(const struct edit *edit, struct fxt_record *record,
                  struct fxt_argument numbers[FXT_MAX_ARGUMENTS])
{
    if (edit->has[REPAIR_MAKE_BEGIN])
        record->event.type = FXT_EVENT_BEGIN;
    if (edit->has[REPAIR_END_FLOW])
        record->event.type = FXT_EVENT_FLOW_END;
    if (edit->has[REPAIR_RENUMBER])
        record->event.id = hash_combine(hash_mix(record->event.id), edit->value[REPAIR_RENUMBER]);
    if (!edit->has[REPAIR_KEEP_NUMBERS])
        return !edit->has[REPAIR_DROP];
    unsigned count = 0;
    for (unsigned i = 0; i < record->argument_count; i++)
        if (is_counter_value(&record->arguments[i]))
            numbers[count++] = record->arguments[i];
    record->arguments = numbers;
    record->argument_count = count;
    return count > 0;
}

static void write_edited(struct round *round, const struct fxt_record *original,
                         uint64_t offset G_GNUC_UNUSED, const struct edit *edit)
{
    if (!edit) {
        fxt_write(round->writer, original);
        return;
    }
    struct fxt_record record = *original;
    struct fxt_argument numbers[FXT_MAX_ARGUMENTS];
    bool stays = apply(edit, &record, numbers);
    if (stays)
        fxt_write(round->writer, &record);
    ++*(stays ? &round->result->changed : &round->result->dropped);
    if (edit->has[REPAIR_ADD_END])
        fxt_write(round->writer, &(struct fxt_record){.kind = FXT_EVENT,
                                                      .time = edit->value[REPAIR_ADD_END],
                                                      .thread = record.thread,
                                                      .event.type = FXT_EVENT_END});
}

/* Returns whether any repair is proposed. They are added to `repairs`, unless that is NULL. */
static bool find_repairs(struct round *round, const char *path, struct disk_sort *repairs)
{
    struct findings *findings = findings_new_silent(repairs);
    struct trace_counts counts;
    bool found = false;
    if (examine_trace(path, findings, &counts, &round->error))
        for (enum repair_action action = 0; action < REPAIR_ACTIONS; action++)
            found |= findings_propose(findings, action);
    round->only_moves = findings_propose(findings, REPAIR_MOVE);
    findings_free(findings);
    return found;
}

static void repair_into(struct round *round, const char *path, int fd)
{
    round->repairs = new_repairs();
    round->writer = fxt_writer_new(fd);
    find_repairs(round, path, round->repairs);
    if (round->only_moves)
        move_records(round, path);
    else
        read_with_edits(round, path, write_edited);
    disk_sort_free(round->repairs);
    int written = fxt_writer_close(round->writer);
    if (written < 0 && !round->error)
        g_set_error(&round->error, G_FILE_ERROR, G_FILE_ERROR_FAILED,
                    "cannot use a scratch file in %s: %s (TMPDIR chooses the folder)",
                    scratch_folder(), g_strerror(-written));
}

bool mend_trace(int fd, struct mended *result, GError **error)
{
    struct round round = {.result = result};
    *result = (struct mended){.fd = -1};
    for (unsigned count = 0; !round.error; count++) {
        g_autofree char *path = path_of_descriptor(result->fd < 0 ? fd : result->fd);
        /* Most traces are sound, and a check that collects no repairs is much faster. */
        result->has_faults = find_repairs(&round, path, NULL);
        if (!result->has_faults || count == MAX_ROUNDS)
            break;
        int repaired = scratch_file_open(&round.error);
        if (repaired >= 0)
            repair_into(&round, path, repaired);
        if (result->fd >= 0)
            close(result->fd);
        result->fd = repaired;
    }
    if (round.error)
        g_propagate_error(error, round.error);
    return !round.error;
}
