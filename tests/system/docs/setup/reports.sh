# shellcheck shell=bash
cp app.fxt before.fxt
cp app.fxt after.fxt
cp app.fxt queue.fxt
instrumented leak examples/leak.c
traced newest.fxt ./leak
