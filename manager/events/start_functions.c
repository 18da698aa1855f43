#include "manager/events/start_functions.h"

#include "manager/modules/imports.h"
#include "manager/state/process_modules.h"
#include "support/library_code.h"

enum { MAX_CALLS_TO_SEARCH = 200 };

static bool is_in_standard_library(const struct function *function)
{
    return is_standard_invoker(function->symbol.name) ||
           code_owner_of(function->symbol.name, function->symbol.file,
                         function->entry_module ? function->entry_module->path : NULL) ==
               CODE_OF_STANDARD_LIBRARY;
}

void start_function_read(struct decoder *decoder, const struct event *event)
{
    struct process_state *process = decoder->process;
    struct track *track = decoder->stack.track;
    struct mapping mapping;
    uint64_t address;

    if (!event_payload(decoder, event, &address, sizeof address) ||
        !process_find_mapping(process, address, event->ticks, &mapping))
        return;
    const struct function *function = function_in_process(recording_symbols(decoder->recording),
                                                          process->space, &mapping, address);
    if (is_in_standard_library(function))
        track->calls_to_search = MAX_CALLS_TO_SEARCH;
    else
        track->start_function = function->symbol.name;
}

void start_function_guess(struct track *track)
{
    if (track->start_function || !track->os_tid || track_is_main_thread(track))
        return;
    for (size_t depth = 1; depth <= MIN(track_depth(track), MAX_CALLS_TO_SEARCH); depth++) {
        const struct function *function = track->frames[depth].node->stats->function;
        if (function->entry_module && !is_in_standard_library(function)) {
            track->start_function = function->symbol.name;
            return;
        }
    }
}

void start_function_search(struct track *track)
{
    const struct function *function = track->top->node->stats->function;

    track->calls_to_search--;
    if (function && !is_in_standard_library(function)) {
        track->start_function = function->symbol.name;
        track->calls_to_search = 0;
    }
}
