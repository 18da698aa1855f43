/* A profile's form in a trace: versioned blob records, described in docs/trace.md. */
#ifndef ANALYSIS_PROFILE_STORE_H
#define ANALYSIS_PROFILE_STORE_H

#include "analysis/profile.h"
#include "fxt/writer.h"

#define PROFILE_BLOB_NAME "fxtprof.profile"

void profile_write(const struct profile *profile, struct fxt_writer *writer);

#endif
