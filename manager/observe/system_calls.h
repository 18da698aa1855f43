/* The system calls in which threads block, and what each waits for. */
#ifndef MANAGER_OBSERVE_SYSTEM_CALLS_H
#define MANAGER_OBSERVE_SYSTEM_CALLS_H

#include "analysis/profile/profile.h"

enum call_subject {
    SUBJECT_OTHER,
    SUBJECT_DESCRIPTOR, /* in the first argument */
    SUBJECT_FUTEX,      /* likewise */
};

/* The object of the calls that may hold a parent until its child has called exec. */
extern const char TARGET_CHILD_START[];

struct system_call {
    const char *name;
    enum call_subject subject;
    enum awaited awaits;
    const char *object; /* for SUBJECT_OTHER */
};

/* Its strings are never freed. A call that is not listed is named by its number. */
struct system_call system_call_of(long number);

#endif
