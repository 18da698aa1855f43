#include "formats/ctf/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "formats/ctf/metadata.h"
#include "formats/util/note_list.h"

struct ctf_folder {
    char *path, *hidden_path;
    sigset_t held, old_mask;
};

static const int ending_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ};

bool ctf_folder_is_export(const char *folder)
{
    g_autofree char *path = g_build_filename(folder, CTF_METADATA_FILE, NULL);
    char start[sizeof CTF_SIGNATURE] = "";
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

    if (fd < 0)
        return false;
    bool ours = read(fd, start, sizeof start - 1) > 0 && g_str_equal(start, CTF_SIGNATURE);
    close(fd);
    return ours;
}

bool ctf_folder_check(const char *path, GError **error)
{
    if (g_str_equal(path, "-"))
        return formats_fail(error, "a CTF trace is a folder, and cannot go to standard output");
    if (!g_file_test(path, G_FILE_TEST_EXISTS)) {
        g_autofree char *whole = g_canonicalize_filename(path, NULL);
        g_autofree char *parent = g_path_get_dirname(whole);

        return access(parent, W_OK) == 0 ||
               formats_fail(error, "cannot create %s: %s", path, g_strerror(errno));
    }

    g_autoptr(GDir) entries = g_dir_open(path, 0, NULL);
    if (!entries)
        return formats_fail(error, "%s exists, and is not a folder that can be read", path);
    bool is_export = ctf_folder_is_export(path);
    for (const char *name; (name = g_dir_read_name(entries));)
        if (!is_export || !g_regex_match_simple(
                              "^(metadata|other_threads|thread_\\d+_\\d+|cpu_\\d+)$", name, 0, 0))
            return formats_fail(error, "%s holds %s, which is not from an earlier export", path,
                                name);
    return true;
}

static void hold_signals(struct ctf_folder *folder)
{
    sigemptyset(&folder->held);
    for (size_t i = 0; i < G_N_ELEMENTS(ending_signals); i++) {
        struct sigaction action;

        if (sigaction(ending_signals[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&folder->held, ending_signals[i]);
    }
    pthread_sigmask(SIG_BLOCK, &folder->held, &folder->old_mask);
}

struct ctf_folder *ctf_folder_open(const char *path, GError **error)
{
    struct ctf_folder *folder = g_new(struct ctf_folder, 1);
    char *resolved = realpath(path, NULL);

    folder->path = g_canonicalize_filename(resolved ? resolved : path, NULL);
    free(resolved);

    g_autofree char *parent = g_path_get_dirname(folder->path);
    folder->hidden_path = g_build_filename(parent, ".fxtprof-XXXXXX", NULL);
    hold_signals(folder);
    if (g_mkdtemp_full(folder->hidden_path, 0777))
        return folder;
    formats_fail(error, "cannot create %s: %s", path, g_strerror(errno));
    g_clear_pointer(&folder->hidden_path, g_free);
    ctf_folder_close(folder);
    return NULL;
}

int ctf_folder_create(struct ctf_folder *folder, const char *name, GError **error)
{
    g_autofree char *path = g_build_filename(folder->hidden_path, name, NULL);
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);

    if (fd < 0)
        formats_fail(error, "cannot create %s/%s: %s", folder->path, name, g_strerror(errno));
    return fd;
}

bool ctf_folder_interrupted(const struct ctf_folder *folder)
{
    sigset_t pending;

    sigpending(&pending);
    for (size_t i = 0; i < G_N_ELEMENTS(ending_signals); i++)
        if (sigismember(&pending, ending_signals[i]) &&
            sigismember(&folder->held, ending_signals[i]))
            return true;
    return false;
}

static void remove_folder(const char *path)
{
    g_autoptr(GDir) entries = g_dir_open(path, 0, NULL);

    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *file = g_build_filename(path, name, NULL);

        unlink(file);
    }
    rmdir(path);
}

bool ctf_folder_commit(struct ctf_folder *folder, GError **error)
{
    if (!ctf_folder_check(folder->path, error))
        return false;
    /* The exchange gives an earlier export the hidden name, and closing then removes it. NFS cannot
     * exchange names. */
    if (renameat2(AT_FDCWD, folder->hidden_path, AT_FDCWD, folder->path, RENAME_EXCHANGE) == 0)
        return true;
    remove_folder(folder->path);
    if (rename(folder->hidden_path, folder->path) != 0)
        return formats_fail(error, "cannot create %s: %s", folder->path, g_strerror(errno));
    g_clear_pointer(&folder->hidden_path, g_free);
    return true;
}

void ctf_folder_close(struct ctf_folder *folder)
{
    if (folder->hidden_path)
        remove_folder(folder->hidden_path);
    pthread_sigmask(SIG_SETMASK, &folder->old_mask, NULL);
    g_free(folder->hidden_path);
    g_free(folder->path);
    g_free(folder);
}
