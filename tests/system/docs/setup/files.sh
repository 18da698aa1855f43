# shellcheck shell=bash
cp app.fxt trace.fxt
# A run of over 1.25 s, with the threads and the function that the page selects.
sed 's/\bhandle\b/handle_request/; s/^    pthread_t workers/    usleep(1150000);\n&/' app.c >long.c
instrumented long long.c
FXTPROF_BUDGET=all traced all.fxt ./long
# Stand-ins for recordings of the kernel and of LTTng, whose own tests have the real ones.
fxtprof convert app.fxt -o trace.dat
fxtprof convert app.fxt --to ctf -o calls
