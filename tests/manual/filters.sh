# shellcheck shell=bash
# The session that the page starts, under a name that no other run of the tests has.
session=web-$$
fxtprof session init "$session" -o web.fxt
trap 'command fxtprof session terminate "$session"' EXIT
fxtprof() {
    command fxtprof "${@/#web/$session}"
}
