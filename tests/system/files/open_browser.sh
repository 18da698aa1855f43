#!/bin/bash
# The real Perfetto UI, in Chromium, loads the trace from the address that open prints.
# shellcheck source=tests/system/files/lib.sh
source "$(dirname "$0")/lib.sh"
need_perfetto
need_browser

make_trace t.fxt 'process 100 served-program' 'children-first 101 1000 1'
page=$("$SOURCE_DIR/tests/perfetto/visit" fxtprof open t.fxt --no-browser --port 0 --ui)
assert_match "the tracks on the page" 'served-program 100' "$page"
