# shellcheck shell=bash
cp app.fxt queue.fxt
instrumented leak examples/leak.c
traced newest.fxt ./leak
