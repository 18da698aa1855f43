#!/bin/bash
# The timer gives the same shares as perf.
exec "$(dirname "$0")/shares.sh" timer
