/* In FXT an id alone joins the events of a flow. In JSON their category and name must agree too, so
 * each event gets those of the first of its flow in the file. */
#ifndef FORMATS_JSON_FLOW_LABELS_H
#define FORMATS_JSON_FLOW_LABELS_H

#include "fxt/record.h"

struct flow_labels;

struct flow_labels *flow_labels_new(void);
void flow_labels_free(struct flow_labels *labels);

/* Sets the category and the name of a flow event. They are valid until the next call. */
void flow_labels_apply(struct flow_labels *labels, struct fxt_record *event);

#endif
