#include "manager/session/patch_service.h"

#include "manager/session/patch_permit.h"

/* Returns false unless the process has a module that starts there. */
static bool find_module(const struct provider *provider, uint64_t start, struct mapping *mapping)
{
    return address_space_find(provider->process->space, start, UINT64_MAX, mapping) &&
           mapping->start == start;
}

void serve_patch_plan(struct session *session, struct provider *provider, struct request *request)
{
    const struct patch_request *asked = (const void *)request->body;
    struct patch_plans *plans = recording_patch_plans(session->recording);
    struct mapping mapping;
    struct module *module =
        find_module(provider, asked->module_start, &mapping) ? mapping.module : NULL;
    const struct plan_grant *grant = NULL;

    if (module && patch_choice_of(recording_filters(session->recording)->patches, module)) {
        patch_plans_add_request(plans, module, asked);
        if (patch_is_permitted(provider->pid, (pid_t)asked->tid))
            grant = patch_plans_grant(plans, module, provider->pid, session->arena);
        else
            patch_plans_withhold(plans, module);
    }
    if (grant)
        request_answer(request, grant, sizeof *grant);
    else
        request_refuse(request);
}

void serve_patch_result(struct session *session, struct provider *provider, struct request *request)
{
    const struct patch_result *result = (const void *)request->body;
    struct patch_plans *plans = recording_patch_plans(session->recording);
    struct mapping mapping;

    if (find_module(provider, result->module_start, &mapping)) {
        patch_plans_add_result(plans, mapping.module, result);
        patch_plans_add_stubs(plans, &mapping, result->stubs);
    }
    request_answer(request, NULL, 0);
}

void serve_patch_permit(struct session *session, struct provider *provider, struct request *request)
{
    const struct patch_request *asked = (const void *)request->body;

    (void)session;
    if (patch_is_permitted(provider->pid, (pid_t)asked->tid))
        request_answer(request, NULL, 0);
    else
        request_refuse(request);
}
