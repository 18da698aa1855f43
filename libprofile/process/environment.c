#include "libprofile/process/environment.h"

#include <string.h>
#include <unistd.h>

#include "libprofile/process/detached.h"
#include "libprofile/process/process.h"
#include "libprofile/sys/memory.h"
#include "protocol/launch.h"
#include "protocol/line.h"

#define LINK_PREFIX LINK_VARIABLE "="

static char off_entry[] = LINK_PREFIX LINK_OFF;
static char own_entry[LINK_ENTRY_BYTES]; /* empty in a process that takes no part */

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

static bool has_preload(char *const *environment)
{
    const char *entry = find(environment, "LD_PRELOAD=");

    return entry && strstr(entry, LIBRARY_NAME);
}

size_t environment_copy_length(char *const *environment)
{
    size_t count = 0;

    while (environment && environment[count])
        count++;
    return count + 2;
}

static char **copy_with_link(char *const *environment, char *entry, char **copy)
{
    const size_t count = environment_copy_length(environment) - 2;

    memcpy(copy, environment, count * sizeof *copy);
    copy[count] = copy[count + 1] = NULL;
    copy[index_of(environment, LINK_PREFIX)] = entry;
    return copy;
}

static void put_in_own_environment(char *entry)
{
    char **copy = private_memory(environment_copy_length(environ) * sizeof *copy);

    if (copy)
        environ = copy_with_link(environ, entry, copy);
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
        put_in_own_environment(own_entry);
}

/* The entry that the environment should be given; NULL to leave it as it is. */
static char *missing_link(char *const *environment)
{
    const char *present = find(environment, LINK_PREFIX);
    char *wanted = process_is_traced() || process_is_detached() ? own_entry : off_entry;

    if (!*own_entry || (present ? strcmp(present, own_entry) != 0 : !has_preload(environment)))
        return NULL;
    return present && strcmp(present, wanted) == 0 ? NULL : wanted;
}

void environment_restore_link(void)
{
    char *entry = missing_link(environ);

    if (entry && environment_link())
        environ[index_of(environ, LINK_PREFIX)] = entry;
    else if (entry)
        put_in_own_environment(entry);
}

char *const *environment_for_image(char *const *environment, char **copy)
{
    char *entry = missing_link(environment);

    return entry ? copy_with_link(environment, entry, copy) : environment;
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
