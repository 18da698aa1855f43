/* Reads the CTF traces in and below a folder through libbabeltrace2. */
#ifndef FORMATS_CTF_READER_H
#define FORMATS_CTF_READER_H

#include "formats/ctf/modules.h"
#include "formats/import/importer.h"

bool ctf_read(const char *path, const struct ctf_symbols *symbols, struct importer *importer,
              GError **error);

#endif
