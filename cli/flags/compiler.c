#include "cli/flags/compiler.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char PROBE[] = "int probe(void);\nint probe(void) { return 0; }\n";

/* Runs the compiler on `text`. Both outputs are the caller's to free, whatever the result. */
static bool compile_probe(char **command, const char *flags, const char *text, char **output,
                          char **messages, GError **error)
{
    g_autofree char *source = NULL;
    int fd = g_file_open_tmp("fxtprof-XXXXXX.c", &source, error);
    if (fd < 0)
        return false;
    close(fd);

    g_autoptr(GPtrArray) argv = g_ptr_array_new();
    g_auto(GStrv) words = g_strsplit(flags, " ", -1);
    for (char **word = command; *word; word++) {
        /* The user's own folders would be listed among the system's. */
        if (strcmp(*word, "-I") == 0 && word[1])
            word++;
        else if (!g_str_has_prefix(*word, "-I"))
            g_ptr_array_add(argv, *word);
    }
    for (char **word = words; *word; word++)
        g_ptr_array_add(argv, *word);
    g_ptr_array_add(argv, source);
    g_ptr_array_add(argv, NULL);

    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "LC_ALL", "C", true);
    /* These variables would also add the user's folders to the list. */
    environment = g_environ_unsetenv(environment, "CPATH");
    environment = g_environ_unsetenv(environment, "C_INCLUDE_PATH");
    environment = g_environ_unsetenv(environment, "CPLUS_INCLUDE_PATH");

    int status;
    bool ran = g_file_set_contents(source, text, -1, error) &&
               g_spawn_sync(NULL, (char **)argv->pdata, environment, G_SPAWN_SEARCH_PATH, NULL,
                            NULL, output, messages, &status, error);
    unlink(source);
    if (ran && status != 0)
        g_set_error(error, G_SPAWN_ERROR, G_SPAWN_ERROR_FAILED, "%s fails with %s: %.*s",
                    command[0], flags, (int)strcspn(*messages, "\n"), *messages);
    return ran && status == 0;
}

bool compiler_instruments_with(char **command, const char *flags, GError **error)
{
    g_autofree char *all = g_strconcat(flags, " -Werror -fno-lto -S -o - -x c", NULL);
    g_autofree char *assembly = NULL, *messages = NULL;
    if (!compile_probe(command, all, PROBE, &assembly, &messages, error))
        return false;
    if (strstr(assembly, "__cyg_profile_func_enter"))
        return true;
    g_set_error(error, G_SPAWN_ERROR, G_SPAWN_ERROR_FAILED,
                "%s does not instrument functions with %s; use gcc or clang", command[0], flags);
    return false;
}

char *compiler_output(char **command, const char *flags, const char *text)
{
    g_autofree char *output = NULL, *messages = NULL;
    return compile_probe(command, flags, text, &output, &messages, NULL) ? g_steal_pointer(&output)
                                                                         : NULL;
}

static void add_folder(GPtrArray *folders, const char *path)
{
    g_autofree char *folder = g_build_filename(path, "/", NULL);
    for (unsigned i = folders->len; i-- > 0;) {
        if (g_str_has_prefix(folder, folders->pdata[i]))
            return;
        if (g_str_has_prefix(folders->pdata[i], folder))
            g_ptr_array_remove_index(folders, i);
    }
    g_ptr_array_add(folders, g_steal_pointer(&folder));
}

static void add_search_list(GPtrArray *folders, char **command, const char *flags)
{
    g_autofree char *output = NULL, *messages = NULL;
    if (!compile_probe(command, flags, PROBE, &output, &messages, NULL))
        return;
    const char *list = strstr(messages, "#include <...> search starts here:\n");
    if (!list)
        return;
    g_auto(GStrv) lines = g_strsplit(list, "\n", -1);
    for (char **line = lines + 1; *line && (*line)[0] == ' '; line++) {
        /* gcc knows a header by its path as searched or by its real one, whichever is shorter. */
        char *real = realpath(*line + 1, NULL);
        add_folder(folders, *line + 1);
        if (real)
            add_folder(folders, real);
        free(real);
    }
}

GPtrArray *compiler_system_folders(char **command)
{
    GPtrArray *folders = g_ptr_array_new_with_free_func(g_free);
    add_search_list(folders, command, "-E -v -x c");
    add_search_list(folders, command, "-E -v -x c++");
    return folders;
}
