/* The options that the commands which print tables have in common. */
#ifndef CLI_TABLE_TABLE_OPTIONS_H
#define CLI_TABLE_TABLE_OPTIONS_H

#include "cli/table/table.h"
#include "cli/term/messages.h"

enum { COUNT_NOT_GIVEN = G_MININT };

#define TOP_OPTION(top, text_rows)                                                                 \
    {                                                                                              \
        "top", 'n', 0, G_OPTION_ARG_INT, &(top),                                                   \
            "Show this many rows; 0 is all (default: " text_rows " in text, all in CSV and JSON)", \
            "N"                                                                                    \
    }

#define TABLE_OUTPUT_OPTIONS(format, output)                                                       \
    {"format", 'f', 0, G_OPTION_ARG_STRING, &(format), "text (default), csv or json", "FORMAT"},   \
    {                                                                                              \
        "output", 'o', 0, G_OPTION_ARG_FILENAME, &(output), "Write to this file", "FILE"           \
    }

/* Returns false after printing what is wrong. The command should then return CLI_MISUSE. */
static inline bool count_option_is_valid(const char *flag, int count)
{
    if (count >= 0 || count == COUNT_NOT_GIVEN)
        return true;
    cli_misuse("%s accepts 0 or more, not %d", flag, count);
    return false;
}

/* Returns the number of rows to show, given --top. 0 means all. */
static inline unsigned rows_wanted(int top, enum table_format format, unsigned text_rows)
{
    return top != COUNT_NOT_GIVEN ? (unsigned)top : format == TABLE_TEXT ? text_rows : 0;
}

#endif
