#include "formats/export/fxt_sink.h"

#include "formats/util/note_list.h"
#include "fxt/file/output.h"
#include "fxt/write/writer.h"

struct fxt_sink {
    struct sink sink;
    struct fxt_output *output;
    struct fxt_writer *writer;
};

static void write_record(void *sink, const struct fxt_record *record)
{
    fxt_write(((struct fxt_sink *)sink)->writer, record);
}

static bool finish(struct sink *sink, GPtrArray *notes, GError **error)
{
    struct fxt_sink *fxt = (struct fxt_sink *)sink;
    int result = fxt_writer_flush(fxt->writer);

    (void)notes;
    if (result < 0)
        return formats_fail_to_write(error, -result);
    return fxt_output_commit(g_steal_pointer(&fxt->output), error);
}

static void free_sink(struct sink *sink)
{
    struct fxt_sink *fxt = (struct fxt_sink *)sink;

    fxt_writer_close(fxt->writer);
    g_clear_pointer(&fxt->output, fxt_output_discard);
    g_free(fxt);
}

struct sink *fxt_sink_new(const char *path, GError **error)
{
    struct fxt_output *output = fxt_output_open(path, error);

    if (!output)
        return NULL;
    struct fxt_sink *fxt = g_new(struct fxt_sink, 1);
    *fxt = (struct fxt_sink){{.write = write_record, .finish = finish, .free = free_sink},
                             output,
                             fxt_writer_new(fxt_output_fd(output))};
    return &fxt->sink;
}
