/* What a program asks of the manager through fxtprof.h. */
#ifndef MANAGER_ANNOTATION_REQUESTS_H
#define MANAGER_ANNOTATION_REQUESTS_H

#include "manager/mailroom.h"
#include "manager/session.h"

void serve_label(struct session *session, struct provider *provider, struct request *request);
void serve_control(struct session *session, struct provider *provider, struct request *request);

#endif
