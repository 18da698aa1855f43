#include "manager/processes/image.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/fatal_calls.h"
#include "manager/events/process_events.h"
#include "manager/util/procfs.h"
#include "protocol/categories.h"
#include "protocol/launch.h"
#include "symbolizer/elf_image.h"

static char *resolve(const char *path, pid_t pid)
{
    /* The program's PATH is nearly always the one that we were started with. */
    if (!strchr(path, '/'))
        return g_find_program_in_path(path);
    if (g_path_is_absolute(path) && !g_str_has_prefix(path, "/proc/"))
        return g_strdup(path);
    g_autofree char *through_process = procfs_path(pid, path);
    return realpath(through_process, NULL);
}

struct image *image_new(const struct image_request *request, pid_t pid, uint64_t now_ns)
{
    g_autofree char *asked = g_strndup(request->path, sizeof request->path);
    struct image image = {NULL, resolve(asked, pid), request->has_preload != 0,
                          (enum image_link)request->link, now_ns};

    image.name =
        g_path_get_basename(image.path && g_str_has_prefix(asked, "/proc/") ? image.path : asked);
    return g_memdup2(&image, sizeof image);
}

void image_free(struct image *image)
{
    g_free(image->name);
    g_free(image->path);
    g_free(image);
}

bool image_is_elf(const struct image *image)
{
    struct elf_image *file = image->path ? elf_image_open(image->path) : NULL;

    if (!file)
        return false;
    elf_image_free(file);
    return true;
}

struct linkage {
    bool is_other_class, is_static, needs_library;
};

static bool needs_library(Elf *elf, Elf_Scn *section)
{
    GElf_Shdr header;
    GElf_Dyn entry;

    if (!gelf_getshdr(section, &header) || header.sh_type != SHT_DYNAMIC)
        return false;
    Elf_Data *data = elf_getdata(section, NULL);
    for (int i = 0; gelf_getdyn(data, i, &entry); i++)
        if (entry.d_tag == DT_NEEDED &&
            g_strcmp0(elf_strptr(elf, header.sh_link, entry.d_un.d_val), LIBRARY_NAME) == 0)
            return true;
    return false;
}

static struct linkage linkage_of(const char *path)
{
    struct elf_image *file = elf_image_open(path);
    GElf_Phdr part;

    if (!file)
        return (struct linkage){0};
    struct linkage linkage = {.is_other_class = gelf_getclass(file->elf) != ELFCLASS64,
                              .is_static = true};
    for (int i = 0; gelf_getphdr(file->elf, i, &part); i++)
        linkage.is_static &= part.p_type != PT_INTERP;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));)
        linkage.needs_library |= needs_library(file->elf, section);
    elf_image_free(file);
    return linkage;
}

/* The loader ignores the preload in a program that gains privileges. */
static const char *privilege_obstacle(const char *path)
{
    struct statvfs mount;
    struct stat status;

    if (stat(path, &status) < 0 ||
        (MAY_CALL(statfs) && statvfs(path, &mount) == 0 && mount.f_flag & ST_NOSUID))
        return NULL;
    if (status.st_mode & S_ISUID && status.st_uid != getuid())
        return "it is set-user-id; run a copy without the bit";
    if (status.st_mode & S_ISGID && status.st_gid != getgid())
        return "it is set-group-id; run a copy without the bit";
    if (getuid() != 0 && MAY_CALL(getxattr) && getxattr(path, "security.capability", NULL, 0) > 0)
        return "it has file capabilities; run a copy without them";
    return NULL;
}

const char *image_obstacle(const struct image *image)
{
    const struct linkage linkage = image->path ? linkage_of(image->path) : (struct linkage){0};

    if (image->link == IMAGE_HAS_OTHER_LINK)
        return "its environment names another session, or none";
    if (linkage.is_static)
        return "it is statically linked; link it dynamically";
    if (linkage.is_other_class)
        return "it is a 32-bit program";
    if (image->link == IMAGE_HAS_NO_LINK || !(image->has_preload || linkage.needs_library))
        return "its environment drops LD_PRELOAD; " SETTING_PREFIX "CHILDREN=force puts it back";
    return image->path ? privilege_obstacle(image->path) : NULL;
}

static void record_as_process(const struct image *image, struct recording *recording,
                              struct process_info *process, uint32_t parent_flow, const char *cause)
{
    struct track *track = track_new(process, process->pid);
    const struct fxt_argument argument = {FXT_ARGUMENT_STRING, fxt_string("cause"),
                                          .string = fxt_string(cause)};

    g_strlcpy(process->name, image->name, sizeof process->name);
    g_strlcpy(track->name, image->name, sizeof track->name);
    track->os_tid = process->os_pid;
    track->began = MAX(image->since_ns, recording_start_time(recording));
    track->time = timebase_now(recording_timebase(recording));
    thread_flows_add(recording, child_flow_id(parent_flow ? parent_flow : process->provider_id),
                     FLOW_END_EFFECT,
                     timeline_event_new_slice(track, CATEGORY_NAMES[CATEGORY_THREAD], "untraced",
                                              track->time, track->time, &argument, 1));
    recording_end_track(recording, track);
    track_unref(track);
}

void image_record_untraced(const struct image *image, struct recording *recording,
                           struct process_info *process, uint32_t parent_flow)
{
    const char *obstacle = image_obstacle(image);
    const char *cause =
        obstacle ? obstacle : "it did not load the library, or could not reach the manager";
    g_autofree char *note = g_strdup_printf("runs of %s were not traced: %s", image->name, cause);

    recording_note(recording, note, 1);
    record_as_process(image, recording, process, parent_flow, cause);
}
