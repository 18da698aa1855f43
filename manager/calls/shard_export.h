#ifndef MANAGER_CALLS_SHARD_EXPORT_H
#define MANAGER_CALLS_SHARD_EXPORT_H

#include "analysis/profile/profile.h"
#include "manager/calls/profile_shard.h"

/* Adds the shards up into the profile's functions, edges and nodes. No call may be open. */
void shard_pool_export(struct shard_pool *shards, struct profile *profile);

#endif
