#!/bin/bash
# The control protocol, spoken directly.
# shellcheck source=tests/system/sessions/lib.sh
source "$(dirname "$0")/lib.sh"
need python3

gcc -O1 -D_GNU_SOURCE -I "$SOURCE_DIR" -o mock_provider "$PROGRAMS/sessions/mock_provider.c" \
    "$SOURCE_DIR"/protocol/{rendezvous,kernel,words}.c
instrumented alerting "$PROGRAMS/sessions/alerting.c" -I "$SOURCE_DIR/libprofile"
if is_sanitized; then
    skip_part sanitizer "that the manager's memory stays constant"
    export SANITIZED=1
fi
python3 -B "$SOURCE_DIR/tests/tools/session_protocol.py" "$NAME"
