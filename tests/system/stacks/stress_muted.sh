#!/bin/bash
# The stress test, with whatever is called often enough muted and patched out as it runs.
FXTPROF_MUTE=auto FXTPROF_MUTE_CALLS=50 exec bash "$(dirname "$0")/stress.sh" 24 4 101
