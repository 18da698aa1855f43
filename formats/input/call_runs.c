#include "formats/input/call_runs.h"

enum { NAME_INDEXES = 1 << 15 };

struct known_label {
    uint64_t label, generation;
    const struct named_function *function; /* NULL if it is not a plain call's */
};

struct call_runs {
    struct function_table *functions;
    plain_call_handler *on_call;
    record_handler *on_record;
    void *context;
    uint32_t provider;
    uint64_t generation; /* of the reader's tables */
    struct known_label by_name[NAME_INDEXES];
};

struct call_runs *call_runs_new(struct function_table *functions, plain_call_handler *on_call,
                                record_handler *on_record, void *context)
{
    struct call_runs *runs = g_new0(struct call_runs, 1);

    runs->functions = functions;
    runs->on_call = on_call;
    runs->on_record = on_record;
    runs->context = context;
    runs->generation = 1;
    return runs;
}

static const struct named_function *function_of(struct call_runs *runs,
                                                const struct fxt_slice_run *run, size_t i)
{
    struct known_label *known = &runs->by_name[fxt_run_name_index(run, i) % NAME_INDEXES];

    if (known->label != fxt_run_label(run, i) || known->generation != runs->generation) {
        struct fxt_argument argument;
        struct fxt_record record = fxt_run_record(run, i, &argument);

        *known = (struct known_label){fxt_run_label(run, i), runs->generation, NULL};
        if (is_plain_call(&record))
            known->function =
                function_table_intern(runs->functions, record.name, call_source(&record));
    }
    return known->function;
}

void call_runs_feed_run(struct call_runs *runs, const struct fxt_slice_run *run)
{
    struct plain_call call = {.thread = run->thread};

    for (size_t i = 0; i < run->count; i++) {
        call.function = runs->on_call ? function_of(runs, run, i) : NULL;
        if (call.function) {
            call.start = fxt_run_start(run, i);
            call.end = fxt_run_end(run, i);
            runs->on_call(runs->context, &call);
        } else {
            struct fxt_argument argument;
            struct fxt_record record = fxt_run_record(run, i, &argument);

            record.provider = runs->provider;
            runs->on_record(runs->context, &record);
        }
    }
}

void call_runs_feed_record(struct call_runs *runs, const struct fxt_record *record)
{
    runs->generation += !fxt_is_on_timeline(record);
    runs->provider = record->provider;
    if (runs->on_call && is_plain_call(record))
        runs->on_call(runs->context,
                      &(struct plain_call){
                          record->thread,
                          function_table_intern(runs->functions, record->name, call_source(record)),
                          record->time, MAX(record->event.end_time, record->time)});
    else
        runs->on_record(runs->context, record);
}
