/* Reads a trace.dat of version 6 or 7 through libtracecmd and libtraceevent. */
#ifndef FORMATS_DAT_READER_H
#define FORMATS_DAT_READER_H

#include "formats/import/importer.h"

bool dat_read(const char *path, struct importer *importer, GError **error);

#endif
