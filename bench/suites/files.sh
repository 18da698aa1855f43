# shellcheck shell=bash
# check and cut on a recorded trace of 1 GB, against reading it. The file is in the page cache.
build calls calls.c
traced FXTPROF_BUDGET=all FXTPROF_OUTPUT=large.fxt ./calls 35 >run.log 2>&1
sync large.fxt

contender cat 'cat large.fxt >/dev/null'
contender check 'fxtprof check large.fxt'
contender cut 'fxtprof cut large.fxt -o out/cut.fxt'
race
at_most 'check, 0.96 GB' check cat 4
at_most 'cut, 0.96 GB' cut cat 4
verdict 'check: memory' "$(peak_megabytes fxtprof check large.fxt)" '<=' 256 MB
verdict 'cut: memory' "$(peak_megabytes fxtprof cut large.fxt -o out/cut.fxt)" '<=' 256 MB
rm large.fxt
