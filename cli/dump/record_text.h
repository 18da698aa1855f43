/* A record as one line of text that is safe on a terminal: its kind, then name=value pairs. */
#ifndef CLI_DUMP_RECORD_TEXT_H
#define CLI_DUMP_RECORD_TEXT_H

#include <glib.h>

#include "fxt/record.h"

void append_record_text(GString *line, const struct fxt_record *record);

#endif
