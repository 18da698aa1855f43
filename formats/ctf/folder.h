/* The folder of a CTF trace being written. It is filled under a hidden name and renamed whole. */
#ifndef FORMATS_CTF_FOLDER_H
#define FORMATS_CTF_FOLDER_H

#include <glib.h>
#include <stdbool.h>

struct ctf_folder;

/* Whether the folder holds metadata that we wrote. */
bool ctf_folder_is_export(const char *folder);

/* Whether a trace can take this path without anything of the user's being lost. */
bool ctf_folder_check(const char *path, GError **error);

/* While it is open, the signals that end a command are held back, so that it can be removed. */
struct ctf_folder *ctf_folder_open(const char *path, GError **error);

/* A descriptor for a new file in it, or -1. */
int ctf_folder_create(struct ctf_folder *folder, const char *name, GError **error);

/* True if such a signal is waiting for the folder to be closed. */
bool ctf_folder_interrupted(const struct ctf_folder *folder);

bool ctf_folder_commit(struct ctf_folder *folder, GError **error);

/* Removes it, unless it was committed. */
void ctf_folder_close(struct ctf_folder *folder);

#endif
