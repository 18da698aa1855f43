# shellcheck shell=bash
# Stand-ins for recordings of the kernel and of LTTng, whose own tests have the real ones.
fxtprof convert app.fxt -o trace.dat
fxtprof convert app.fxt --to ctf -o calls
