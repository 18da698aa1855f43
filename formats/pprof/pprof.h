/* A profile in pprof's format: a gzipped protocol buffer. */
#ifndef FORMATS_PPROF_PPROF_H
#define FORMATS_PPROF_PPROF_H

#include "analysis/profile/profile.h"

/* pprof spells out each stack, so a deep recursion would grow as its square. */
enum { PPROF_MAX_DEPTH = 1024 };

enum pprof_kind { PPROF_TIME, PPROF_LOCK, PPROF_HEAP };

/* Fails if the profile has nothing of that kind. */
bool pprof_write(const struct profile *profile, enum pprof_kind kind, const char *path,
                 GPtrArray *notes, GError **error);

#endif
