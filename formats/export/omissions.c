#include "formats/export/omissions.h"

#include <inttypes.h>

#include "analysis/perfetto/perfetto_data.h"
#include "analysis/profile/profile_store.h"
#include "formats/events/origin.h"
#include "formats/util/note_list.h"

static const char *const kind_names[FXT_UNKNOWN + 1] = {
    [FXT_PROVIDER_EVENT] = "buffer-full events",
    [FXT_BLOB] = "blobs",
    [FXT_USERSPACE_OBJECT] = "object labels",
    [FXT_KERNEL_OBJECT] = "kernel objects",
    [FXT_MODULE] = "module records",
    [FXT_MAPPING] = "mapping records",
    [FXT_BACKTRACE] = "backtraces",
    [FXT_LARGE_BLOB] = "large blobs",
    [FXT_UNKNOWN] = "records of unknown type",
};

void omissions_count(struct omissions *omissions, const struct fxt_record *record)
{
    if (profile_is_blob(record))
        omissions->profile = true;
    else if (record->kind == FXT_BLOB &&
             (record->blob.type == FXT_BLOB_PERFETTO || perfetto_data_is_blob(record)))
        omissions->perfetto_data = true;
    else if (!origin_is_blob(record))
        omissions->records[record->kind]++;
}

void omissions_report(const struct omissions *omissions, const char *format_name, GPtrArray *notes)
{
    g_autoptr(GString) list = g_string_new(NULL);

    if (omissions->profile)
        g_string_append(list, ", the profile (the exact figures of the run)");
    if (omissions->perfetto_data)
        g_string_append(list, ", Perfetto's heap flame graph");
    for (size_t kind = 0; kind < G_N_ELEMENTS(kind_names); kind++)
        if (kind_names[kind] && omissions->records[kind] > 0)
            g_string_append_printf(list, ", %s (%" PRIu64 ")", kind_names[kind],
                                   omissions->records[kind]);
    if (list->len > 0)
        note_list_add(notes, "left out, as %s cannot hold them:%s", format_name, list->str + 1);
}
