/* CTF and trace.dat are read by separate programs, the only ones that link libbabeltrace2 and
 * libtracecmd. So `fxtprof` starts without loading those libraries, runs where they are missing,
 * and survives when they crash on a damaged file.
 *
 * Such a program takes a path and writes FXT to standard output. On standard error, the lines that
 * are meant for the user start with one of the prefixes below. */
#ifndef FORMATS_IMPORT_READER_PROGRAM_H
#define FORMATS_IMPORT_READER_PROGRAM_H

#include "formats/import/importer.h"

#define READER_NOTE_PREFIX "note: "
#define READER_ERROR_PREFIX "error: "

typedef bool trace_reader(const char *path, struct importer *importer, GError **error);

/* The main function of such a program. Returns its exit status. */
int reader_program_main(int argc, char **argv, trace_reader *read_trace);

#endif
