/* What `browse` and `top` show, and what their keys do. It knows nothing of the terminal: keys go
 * in, and lines with the styles of cli/term/terminal.h come out. */
#ifndef CLI_BROWSE_BROWSER_H
#define CLI_BROWSE_BROWSER_H

#include "cli/browse/page.h"

struct browser;

/* `path` is the trace's, or NULL for `top`. The strings must outlive the browser. `subject` is the
 * first tab, or -1 to choose one that has rows. */
struct browser *browser_new(const char *path, char **source_folders, int subject);
void browser_free(struct browser *browser);

/* Takes the profile. `caveat` is as in struct page_source, and must outlive it. */
void browser_show(struct browser *browser, struct profile *profile, const char *caveat);

/* Shows a copy of the text in place of the hints, until the next key. */
void browser_say(struct browser *browser, const char *text);

/* Marks the figures as no longer live, with a word such as "ended". NULL removes the mark. */
void browser_set_status(struct browser *browser, const char *status);

enum browser_request { BROWSER_NOTHING, BROWSER_QUIT, BROWSER_PAUSE, BROWSER_SNAPSHOT };

enum browser_request browser_press(struct browser *browser, gunichar key);

struct screen_lines {
    char **lines;   /* for g_strfreev; they may be wider than the screen */
    int selected;   /* the line to highlight, or -1 */
    bool is_typing; /* at the end of the last line */
};

struct screen_lines browser_draw(struct browser *browser, unsigned width, unsigned height);

#endif
