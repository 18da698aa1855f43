#include "cli/common/output.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/term/messages.h"

static bool is_standard(const char *path)
{
    return !path || strcmp(path, "-") == 0;
}

static bool examine(const char *path, int standard_fd, struct stat *status)
{
    return (is_standard(path) ? fstat(standard_fd, status) : stat(path, status)) == 0;
}

bool cli_overwrites_input(const char *output, const char *input)
{
    struct stat written, read;
    if (!examine(output, STDOUT_FILENO, &written) || !examine(input, STDIN_FILENO, &read) ||
        !S_ISREG(read.st_mode) || written.st_dev != read.st_dev || written.st_ino != read.st_ino)
        return false;
    cli_misuse("the output would overwrite the input %s; choose another with -o", input);
    return true;
}

bool cli_open_text_output(struct cli_text_output *output, const char *path)
{
    *output = (struct cli_text_output){.stream = stdout, .path = path};
    if (is_standard(path))
        return true;
    g_autoptr(GError) error = NULL;
    output->file = fxt_output_open(path, &error);
    if (!output->file) {
        cli_fail_with(error);
        return false;
    }
    int fd = fcntl(fxt_output_fd(output->file), F_DUPFD_CLOEXEC, 0);
    output->stream = fd < 0 ? NULL : fdopen(fd, "w");
    if (output->stream)
        return true;
    cli_fail_to_write(path, errno);
    if (fd >= 0)
        close(fd);
    fxt_output_discard(output->file);
    return false;
}

int cli_close_text_output(struct cli_text_output *output, int status)
{
    if (!output->file)
        return status;
    bool failed = ferror(output->stream);
    if ((fclose(output->stream) != 0 || failed) && status == CLI_SUCCESS)
        status = cli_fail_to_write(output->path, errno);
    if (status != CLI_SUCCESS) {
        fxt_output_discard(output->file);
        return status;
    }
    g_autoptr(GError) error = NULL;
    return fxt_output_commit(output->file, &error) ? CLI_SUCCESS : cli_fail_with(error);
}
