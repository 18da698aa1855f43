#include "fxt/file/output.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/unit/fxt/support.h"

static char *folder;

static void enter_folder(void)
{
    folder = g_dir_make_tmp("fxt-output-XXXXXX", NULL);
    cr_assert(folder && chdir(folder) == 0);
}

static void remove_folder(void)
{
    unlink("out");
    unlink("target");
    cr_assert_eq(rmdir(folder), 0, "something was left behind");
    g_free(folder);
}

TestSuite(output, .init = enter_folder, .fini = remove_folder);

static struct fxt_output *start_writing(const char *path)
{
    struct fxt_output *output = fxt_output_open(path, NULL);
    cr_assert_not_null(output);
    cr_assert_eq(write(fxt_output_fd(output), "new", 3), 3);
    return output;
}

static bool holds(const char *path, const char *text)
{
    g_autofree char *contents = NULL;
    g_file_get_contents(path, &contents, NULL, NULL);
    return g_strcmp0(contents, text) == 0;
}

Test(output, appears_only_when_committed_and_where_it_was_opened)
{
    fxt_output_discard(start_writing("out"));
    struct fxt_output *output = start_writing("out");
    cr_assert(holds("out", NULL));
    cr_assert(chdir("/") == 0 && fxt_output_commit(output, NULL) && chdir(folder) == 0);
    cr_assert(holds("out", "new"));
}

Test(output, replaces_a_file_whole_and_keeps_its_mode)
{
    struct stat status;
    cr_assert(g_file_set_contents("out", "the old one", -1, NULL) && chmod("out", 0640) == 0);
    fxt_output_discard(start_writing("out"));
    struct fxt_output *output = start_writing("out");
    cr_assert(holds("out", "the old one"));
    cr_assert(fxt_output_commit(output, NULL) && holds("out", "new"));
    cr_assert(stat("out", &status) == 0 && (status.st_mode & ACCESSPERMS) == 0640);
}

Test(output, follows_a_link_whether_or_not_it_dangles)
{
    cr_assert_eq(symlink("target", "out"), 0);
    for (int exists = 0; exists <= 1; exists++) {
        struct fxt_output *output = start_writing("out");
        cr_assert(holds("target", exists ? "old" : NULL));
        cr_assert(fxt_output_commit(output, NULL) && holds("target", "new"));
        cr_assert(g_file_test("out", G_FILE_TEST_IS_SYMLINK));
        cr_assert(g_file_set_contents("target", "old", -1, NULL));
    }
}

Test(output, writes_into_a_pipe)
{
    char bytes[8];
    cr_assert_eq(mkfifo("out", 0600), 0);
    int pipe = open("out", O_RDONLY | O_NONBLOCK);
    cr_assert(fxt_output_commit(start_writing("out"), NULL));
    cr_assert_eq(read(pipe, bytes, sizeof bytes), 3);
    cr_assert_not(g_file_test("out", G_FILE_TEST_IS_REGULAR));
}

Test(output, fails_at_once_and_names_the_cause)
{
    const char *const cases[][2] = {
        {"missing/out", "No such file"}, {".", "Is a directory"}, {"", "No such file"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        cr_assert_null(fxt_output_open(cases[i][0], &error));
        cr_assert(strstr(error->message, cases[i][1]), "%s", error->message);
    }
}
