#include "manager/session/annotation_requests.h"

#include "manager/annotations/labels.h"
#include "manager/processes/provider_control.h"
#include "manager/shm/ring_buffer.h"

void serve_label(struct session *session, struct provider *provider, struct request *request)
{
    struct recording *recording = session->recording;
    struct label_request *asked = (void *)request->body;

    asked->category[MAX_CATEGORY_BYTES] = asked->name[MAX_NAME_BYTES] = '\0';
    const struct label *label = labels_add(labels_of(recording), asked->category, asked->name);
    if (!label) {
        recording_note(recording,
                       "some annotations are missing: there are more than 131070 literal names", 0);
        request_refuse(request);
        return;
    }
    controller_know_category(&session->controller, asked->category);
    const struct label_answer answer = {
        label->id,
        *asked->name ? rules_trigger_for(recording_filters(recording)->rules, asked->name) : 0,
        provider_control_allows(session->providers, provider, asked->category),
    };
    request_answer(request, &answer, sizeof answer);
}

static bool obey(struct session *session, const struct control_request *control)
{
    switch (control->command) {
    case CONTROL_START:
        return controller_start(session, DISPOSITION_RETAIN, NULL) == START_OK;
    case CONTROL_STOP:
        return controller_stop(session, false) == STOP_OK;
    case CONTROL_SNAPSHOT:
        return controller_snapshot(session, "fxtprof_snapshot()");
    case CONTROL_ALERT:
        controller_alert(session, &control->alert);
        rings_thaw(arena_control(session->arena));
        return true;
    default:
        return false;
    }
}

void serve_control(struct session *session, struct provider *provider, struct request *request)
{
    (void)provider;
    if (obey(session, (const void *)request->body))
        request_answer(request, NULL, 0);
    else
        request_refuse(request);
}
