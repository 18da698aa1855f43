#include "manager/session/hook_service.h"

#include <string.h>

#include "manager/disasm/hook_finder.h"
#include "manager/session/patch_permit.h"
#include "manager/util/locked.h"

_Static_assert(sizeof(struct hook_sites_answer) <= MAILBOX_BODY_BYTES, "it must fit a mailbox");

/* NULL if the module's file is out of reach. */
static struct hook_finder *finder_for(struct symbol_registry *symbols, struct module *module)
{
    if (!module->hook_finder) {
        LOCKED(&symbols->lock);
        struct machine_code *machine_code = machine_code_open(module->file);
        module->hook_finder = machine_code ? hook_finder_new(machine_code) : NULL;
    }
    return module->hook_finder;
}

static void list_sites(struct provider *provider, const struct hook_sites_request *wanted,
                       struct hook_sites_answer *answer)
{
    struct mapping mapping;
    struct hook_finder *finder;
    size_t count;

    if (!address_space_find(provider->process->space, wanted->address, UINT64_MAX, &mapping) ||
        !(finder = finder_for(recording_symbols(provider->process->recording), mapping.module)))
        return;
    const struct hook_site *sites =
        hook_finder_near(finder, wanted->address - mapping.bias, &count);
    if (wanted->first >= count)
        return;
    answer->bias = mapping.bias;
    answer->count = (uint32_t)MIN(count - wanted->first, HOOK_SITES_IN_ANSWER);
    memcpy(answer->sites, sites + wanted->first, answer->count * sizeof *sites);
}

void serve_hook_sites(struct session *session, struct provider *provider, struct request *request)
{
    const struct hook_sites_request *wanted = (const void *)request->body;
    struct hook_sites_answer answer = {0};

    if (wanted->first == 0 && !patch_is_permitted(provider->pid, (pid_t)wanted->tid)) {
        recording_note(session->recording,
                       "hooks were not patched out: a seccomp filter might have forbidden it", 0);
        request_refuse(request);
        return;
    }
    list_sites(provider, wanted, &answer);
    answer.checksum = hook_sites_checksum(&answer);
    request_answer(request, &answer, sizeof answer);
}
