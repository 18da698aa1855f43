/* The folder of a CTF trace being written. It is filled under a hidden name and renamed whole. */
#ifndef FORMATS_CTF_FOLDER_H
#define FORMATS_CTF_FOLDER_H

#include <glib.h>
#include <stdbool.h>

struct ctf_folder;

/* Whether the folder holds metadata that we wrote. */
bool ctf_folder_is_export(const char *folder);

/* Returns whether a trace can be written to `path` without destroying any file of the user's. If
 * not, it sets `error`. */
bool ctf_folder_check(const char *path, GError **error);

/* Creates the hidden folder. Until it is closed, the signals that end a command are blocked, so
 * that it can be removed first. Returns NULL, with `error` set, on failure. */
struct ctf_folder *ctf_folder_open(const char *path, GError **error);

/* Creates a file in the folder. Returns its descriptor, or -1 with `error` set. */
int ctf_folder_create(struct ctf_folder *folder, const char *name, GError **error);

/* Returns whether one of the blocked signals is pending. */
bool ctf_folder_interrupted(const struct ctf_folder *folder);

/* Gives the folder its real name, replacing an earlier export. */
bool ctf_folder_commit(struct ctf_folder *folder, GError **error);

/* Removes the folder unless it was committed, unblocks the signals and frees `folder`. */
void ctf_folder_close(struct ctf_folder *folder);

#endif
