#include "libprofile/process/environment.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "libprofile/process/detached.h"
#include "libprofile/process/process.h"
#include "libprofile/sys/memory.h"
#include "protocol/launch.h"
#include "protocol/line.h"

#define LINK_PREFIX LINK_VARIABLE "="
#define PRELOAD_PREFIX "LD_PRELOAD="
#define SEARCH_PATH_PREFIX "LD_LIBRARY_PATH="

static char off_entry[] = LINK_PREFIX LINK_OFF;
static char own_entry[LINK_ENTRY_BYTES]; /* empty in a process that takes no part */
static _Atomic enum children_choice children;
static atomic_bool has_hidden_link;

/* For CHILDREN_FORCE. The loader splits LD_PRELOAD at spaces, but not its search path. So if our
 * path has one, `folder` goes on the search path, and `item` is only the file's name. */
static struct {
    char path[PATH_MAX], folder[PATH_MAX];
    const char *item;
} preload;

/* What an environment lacks. Each is NULL if there is nothing to change. */
struct changes {
    char *link;
    const char *preload_item, *search_folder;
};

/* The index of the first entry with that prefix, or of the terminator. */
static size_t index_of(char *const *environment, const char *prefix)
{
    const size_t length = strlen(prefix);
    size_t index = 0;

    while (environment && environment[index] && strncmp(environment[index], prefix, length) != 0)
        index++;
    return index;
}

static const char *find(char *const *environment, const char *prefix)
{
    return environment ? environment[index_of(environment, prefix)] : NULL;
}

static bool mentions(char *const *environment, const char *prefix, const char *item)
{
    const char *entry = find(environment, prefix);

    return entry && strstr(entry, item);
}

static bool has_preload(char *const *environment)
{
    return mentions(environment, PRELOAD_PREFIX, LIBRARY_NAME);
}

static size_t count_entries(char *const *environment)
{
    size_t count = 0;

    while (environment && environment[count])
        count++;
    return count;
}

/* Each of the three variables may be new, and then comes the terminator. */
static size_t pointers_in_copy(char *const *environment)
{
    return count_entries(environment) + 4;
}

/* The bytes of the variable's entry, once `item` and a colon are in it. */
static size_t size_with_item(char *const *environment, const char *prefix, const char *item)
{
    const char *entry = find(environment, prefix);

    return item && *item ? strlen(entry ? entry : prefix) + strlen(item) + sizeof ":" : 0;
}

size_t environment_copy_length(char *const *environment)
{
    const size_t text_bytes = size_with_item(environment, PRELOAD_PREFIX, preload.item) +
                              size_with_item(environment, SEARCH_PATH_PREFIX, preload.folder);

    return pointers_in_copy(environment) + (text_bytes + sizeof(char *) - 1) / sizeof(char *);
}

/* Builds the new entry in `text`, and returns what is left of that. */
static char *prepend_item(char **copy, const char *prefix, const char *item, char *text)
{
    if (!item)
        return text;
    const size_t index = index_of(copy, prefix);
    const char *rest = copy[index] ? copy[index] + strlen(prefix) : "";
    struct line line = line_in(text, size_with_item(copy, prefix, item));

    line_add(&line, prefix);
    line_add(&line, item);
    line_add(&line, *rest ? ":" : "");
    line_add(&line, rest);
    copy[index] = text;
    return text + line.size;
}

static char **copy_with(char *const *environment, struct changes changes, char **copy)
{
    const size_t count = count_entries(environment), pointers = pointers_in_copy(environment);

    for (size_t i = 0; i < pointers; i++)
        copy[i] = i < count ? environment[i] : NULL;
    if (changes.link)
        copy[index_of(copy, LINK_PREFIX)] = changes.link;
    char *text = prepend_item(copy, PRELOAD_PREFIX, changes.preload_item, (char *)&copy[pointers]);
    prepend_item(copy, SEARCH_PATH_PREFIX, changes.search_folder, text);
    return copy;
}

static bool changes_preload(struct changes changes)
{
    return changes.preload_item || changes.search_folder;
}

static void change_own_environment(struct changes changes)
{
    if (!changes_preload(changes) && (!changes.link || environment_link())) {
        if (changes.link)
            environ[index_of(environ, LINK_PREFIX)] = changes.link;
        return;
    }
    char **copy = private_memory(environment_copy_length(environ) * sizeof *copy);
    if (copy)
        environ = copy_with(environ, changes, copy);
}

const char *environment_value(const char *prefix)
{
    const char *entry = find(environ, prefix);

    return entry ? entry + strlen(prefix) : NULL;
}

const char *environment_link(void)
{
    return environment_value(LINK_PREFIX);
}

void environment_set_link(const struct session_link *link)
{
    if (link)
        session_link_format(link, own_entry);
    else
        memcpy(own_entry, off_entry, sizeof off_entry);
    if (!environment_link())
        change_own_environment((struct changes){own_entry});
}

/* The program may change its working directory before it starts another. */
static void remember_library(const char *library)
{
    struct line path = line_in(preload.path, sizeof preload.path);

    if (*library != '/' && KERNEL(getcwd, preload.path, sizeof preload.path) > 0) {
        path.length = strlen(preload.path);
        line_add(&path, "/");
    }
    line_add(&path, library);
    const char *slash = strrchr(preload.path, '/');
    if (!slash || strchr(preload.path, ':'))
        return;
    if (strchr(preload.path, ' '))
        memcpy(preload.folder, preload.path, (size_t)(slash - preload.path));
    preload.item = *preload.folder ? slash + 1 : preload.path;
}

/* A link that we have switched off stands for ours. */
static bool is_our_link(const char *entry)
{
    return strcmp(entry, own_entry) == 0 || (has_hidden_link && strcmp(entry, off_entry) == 0);
}

void environment_set_children(enum children_choice choice, const char *library)
{
    if (choice == CHILDREN_FORCE && !preload.item)
        remember_library(library);
    if (choice == CHILDREN_OFF)
        has_hidden_link = true;
    children = choice;
}

void environment_hide_link(void)
{
    const char *link = find(environ, LINK_PREFIX);

    if (link && is_our_link(link))
        change_own_environment((struct changes){off_entry});
}

bool environment_traces_children(void)
{
    return children != CHILDREN_OFF;
}

/* After a chroot the loader would complain of the library, on the program's standard error. */
static bool can_force_preload(void)
{
    return children == CHILDREN_FORCE && preload.item &&
           KERNEL(faccessat, AT_FDCWD, preload.path, R_OK) == 0;
}

static struct changes changes_for(char *const *environment, enum image_place place)
{
    const char *link = find(environment, LINK_PREFIX);
    struct changes changes = {0};

    if (!*own_entry || (link && !is_our_link(link)))
        return changes;
    const bool is_traced = (process_is_traced() || process_is_detached()) &&
                           (place == IMAGE_IN_THIS_PROCESS || environment_traces_children());
    char *wanted = is_traced ? own_entry : off_entry;
    if (is_traced && can_force_preload()) {
        if (!has_preload(environment))
            changes.preload_item = preload.item;
        if (*preload.folder && !mentions(environment, SEARCH_PATH_PREFIX, preload.folder))
            changes.search_folder = preload.folder;
    }
    if (link ? strcmp(link, wanted) != 0 : changes.preload_item || has_preload(environment))
        changes.link = wanted;
    return changes;
}

void environment_prepare_for_shell(void)
{
    change_own_environment(changes_for(environ, IMAGE_IN_CHILD));
}

bool environment_needs_copy(char *const *environment, enum image_place place)
{
    const struct changes changes = changes_for(environment, place);

    return changes.link || changes_preload(changes);
}

char *const *environment_for_image(char *const *environment, enum image_place place, char **copy)
{
    return copy_with(environment, changes_for(environment, place), copy);
}

void environment_describe_image(struct image_request *image, const char *path,
                                char *const *environment)
{
    const char *link = find(environment, LINK_PREFIX);
    struct line line = line_in(image->path, sizeof image->path);

    line_add(&line, path ? path : "");
    image->has_preload = has_preload(environment);
    image->link = !link                          ? IMAGE_HAS_NO_LINK
                  : strcmp(link, own_entry) == 0 ? IMAGE_HAS_OUR_LINK
                                                 : IMAGE_HAS_OTHER_LINK;
}
