# shellcheck shell=bash
# The session that the page starts, under a name that no other run of the tests has.
session=web-$$
fxtprof() {
    command fxtprof "${@/#web/$session}"
}
fxtprof session init web -o session.fxt
clean_up_page() { fxtprof session terminate web; }
cp "$PROGRAMS/symbols/coroutines.cpp" server.cpp
