/* The states of a session, and the errors of starting and stopping one. Their numbers are those of
 * Fuchsia's trace controller, and are public: clients see them as `state_code` and `code`. */
#ifndef SUPPORT_SESSION_STATE_H
#define SUPPORT_SESSION_STATE_H

enum session_state {
    SESSION_READY = 1,
    SESSION_INITIALIZED,
    SESSION_STARTING,
    SESSION_STARTED,
    SESSION_STOPPING,
    SESSION_STOPPED,
    SESSION_TERMINATING,
};

enum session_start_error {
    START_OK,
    START_NOT_INITIALIZED,
    START_ALREADY_STARTED,
    START_STOPPING,
    START_TERMINATING,
};

enum session_stop_error { STOP_OK, STOP_NOT_INITIALIZED, STOP_NOT_STARTED, STOP_ABORTED };

/* What a start does with the events that were recorded before it. */
enum buffer_disposition { DISPOSITION_RETAIN, DISPOSITION_CLEAR_NONDURABLE, DISPOSITION_CLEAR };
#define DISPOSITION_WORDS "retain", "clear-nondurable", "clear"

#endif
