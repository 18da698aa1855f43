#include "cli/report/sample_notes.h"

#include "cli/term/text.h"
#include "support/format_number.h"

void sample_notes_print(const struct profile *profile, FILE *stream)
{
    const uint64_t samples = profile_sample_count(profile), cpu_ns = profile_sampled_ns(profile);
    bool has_own = false, has_kernel = false;

    for (unsigned i = 0; i < profile->samples->len; i++) {
        const struct profile_sample *row = PROFILE_ROW(profile->samples, sample, i);
        if (row->stack == PROFILE_NONE)
            continue;
        const char *name = PROFILE_ROW(profile->frames, frame, row->stack)->symbol.name;
        has_own |= g_strcmp0(name, PROFILE_OWN_FRAME) == 0;
        has_kernel |= g_strcmp0(name, PROFILE_KERNEL_FRAME) == 0;
    }
    text_paragraph(
        stream, CLI_DIM, NULL, "From %s, for %s of CPU time.%s%s%s",
        counted(samples, "sample").text, duration_text(cpu_ns).text,
        has_own ? " " PROFILE_OWN_FRAME " is time in the profiler's own hooks." : "",
        has_kernel ? " " PROFILE_KERNEL_FRAME " is time in system calls and page faults." : "",
        profile->run.samples_omit_kernel ? " Time in the kernel was not sampled: that needs "
                                           "kernel.perf_event_paranoid=1 or CAP_PERFMON."
                                         : "");
}

bool name_is_address(const char *name)
{
    const char *offset = name ? g_strrstr(name, "+0x") : NULL;

    return offset && offset[3] && !offset[3 + strspn(offset + 3, "0123456789abcdef")];
}

void print_address_hint(FILE *stream)
{
    text_paragraph(stream, CLI_DIM, NULL,
                   "To name module+0x…, run `fxtprof symbolize` with its debug package, or with "
                   "--debuginfod.");
}
