/* A profile in pprof's format: a gzipped protocol buffer. */
#ifndef FORMATS_PPROF_PPROF_H
#define FORMATS_PPROF_PPROF_H

#include "analysis/profile/profile.h"

/* pprof stores each stack in full, so the size of a deep recursion would grow quadratically. */
enum { PPROF_MAX_DEPTH = 1024 };

enum pprof_kind { PPROF_TIME, PPROF_LOCK, PPROF_HEAP, PPROF_CPU };

/* Writes one kind of profile to `path`. Returns false, with `error` set, if the write fails or the
 * profile has nothing of that kind. */
bool pprof_write(const struct profile *profile, enum pprof_kind kind, const char *path,
                 GPtrArray *notes, GError **error);

#endif
