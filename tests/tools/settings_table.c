/* Prints the table of settings as docs/reference.md must show it. */
#include <stdio.h>

#include "protocol/settings.h"

static void print_cell(const char *text)
{
    for (putchar(' '); *text; text++) {
        if (*text == '*' || *text == '|' || *text == '<')
            putchar('\\');
        putchar(*text);
    }
    fputs(" |", stdout);
}

int main(void)
{
    puts("| `FXTPROF_` | Meaning | Accepts | Default |\n|---|---|---|---|");
    for (const struct setting *setting = SETTINGS; setting->name; setting++) {
        printf("| `%s` |", setting->name);
        print_cell(setting->meaning);
        print_cell(setting->type == SETTING_SWITCH ? "on, off" : setting->accepted);
        if (setting->default_value)
            printf(" `%s` |\n", setting->default_value);
        else
            puts(" none |");
    }
    return 0;
}
