# shellcheck shell=bash
cp app.fxt before.fxt
cp app.fxt after.fxt
