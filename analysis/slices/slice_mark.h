/* An event, reduced to what nesting needs. Private to slices.c and slice_walk.c. */
#ifndef ANALYSIS_SLICES_SLICE_MARK_H
#define ANALYSIS_SLICES_SLICE_MARK_H

#include "fxt/record.h"

struct slice_mark {
    uint64_t time;
    union {
        uint64_t end;  /* FXT_EVENT_COMPLETE, and FXT_EVENT_ASYNC_BEGIN for a whole span */
        uint64_t flow; /* FXT_EVENT_FLOW_BEGIN and FXT_EVENT_FLOW_END */
    };
    uint32_t thread, label;
    enum fxt_event_type type;
    uint32_t padding; /* marks are written to a file */
};

#endif
