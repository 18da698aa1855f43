/* A command-line interface to the symbolizer, for shell tests.
 * usage: resolve [--debuginfod] [--system-lines] [DEBUG_DIR...] < QUESTIONS
 * A question is "function", "frames" or "variable", a module's path and an address in it. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "symbolizer/objects.h"

static void print_symbols(const struct symbol *symbols, unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        printf("%s%s", i ? " < " : "", symbols[i].name);
        if (symbols[i].file)
            printf(" %s:%u", symbols[i].file, symbols[i].line);
    }
    putchar('\n');
}

static void answer(struct symbol_file *file, const char *question, uint64_t address)
{
    if (strcmp(question, "function") == 0) {
        print_symbols(symbol_file_function(file, address), 1);
    } else if (strcmp(question, "frames") == 0) {
        unsigned count;
        const struct symbol *frames = symbol_file_frames(file, address, &count);
        print_symbols(frames, count);
    } else {
        const char *name = symbol_file_variable(file, address);
        puts(name ? name : "-");
    }
}

int main(int argc, char **argv)
{
    struct symbolizer_options options = {0};
    int next = 1;
    for (; next < argc && argv[next][0] == '-'; next++) {
        options.debuginfod |= strcmp(argv[next], "--debuginfod") == 0;
        options.system_lines |= strcmp(argv[next], "--system-lines") == 0;
    }
    options.debug_dirs = (const char *const *)argv + next;
    struct symbolizer *symbolizer = symbolizer_new(&options);

    char question[16], path[4096], address[32];
    while (scanf("%15s %4095s %31s", question, path, address) == 3) {
        answer(symbolizer_add(symbolizer, path, NULL, open(path, O_RDONLY)), question,
               g_ascii_strtoull(address, NULL, 16));
        fflush(stdout);
    }
    symbolizer_free(symbolizer);
    return 0;
}
