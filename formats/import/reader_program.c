#include "formats/import/reader_program.h"

#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

static void print_message(const char *prefix, char *text)
{
    fprintf(stderr, "\n%s%s\n", prefix, g_strdelimit(text, "\n", ' '));
}

/* Raises the limit on open files, since the libraries keep one open for each stream or CPU. Also
 * disables core dumps: their crashes are expected, and fxtprof reports them. */
static void set_limits(void)
{
    struct rlimit files;

    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
}

int reader_program_main(int argc, char **argv, trace_reader *read_trace)
{
    if (argc != 2 || isatty(STDOUT_FILENO)) {
        fprintf(stderr, "%s is run by `fxtprof convert` and `fxtprof merge`\n", argv[0]);
        return 2;
    }
    set_limits();

    /* What a library prints must not land in the trace. */
    struct fxt_writer *writer = fxt_writer_new(dup(STDOUT_FILENO));
    dup2(STDERR_FILENO, STDOUT_FILENO);

    g_autoptr(GPtrArray) notes = note_list_new();
    g_autoptr(GError) error = NULL;
    struct importer importer;
    importer_init(&importer, writer, notes);
    bool read = read_trace(argv[1], &importer, &error);
    read = importer_finish(&importer, read ? &error : NULL) && read;

    int result = fxt_writer_close(writer);
    if (read && result < 0)
        formats_fail(&error, "cannot pass on the events: %s", g_strerror(-result));
    for (guint i = 0; i < notes->len; i++)
        print_message(READER_NOTE_PREFIX, notes->pdata[i]);
    if (error)
        print_message(READER_ERROR_PREFIX, error->message);
    return error != NULL;
}
