/* The contents of the sections that describe a trace.dat's events. Each appends to `out`. */
#ifndef FORMATS_DAT_TABLES_H
#define FORMATS_DAT_TABLES_H

#include "formats/dat/file.h"

void dat_header_info(GString *out, const struct dat_contents *contents);
void dat_ftrace_formats(GString *out, const struct dat_contents *contents);
void dat_event_formats(GString *out, const struct dat_contents *contents);
void dat_symbols(GString *out, const struct dat_contents *contents);
void dat_printk_strings(GString *out, const struct dat_contents *contents);
void dat_command_lines(GString *out, const struct dat_contents *contents);

/* Appends the low `width` bytes of a number. */
void dat_append_number(GString *out, uint64_t value, size_t width);

/* Appends a name and its terminator. */
void dat_append_name(GString *out, const char *name);

#endif
