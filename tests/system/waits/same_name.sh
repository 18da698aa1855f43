#!/bin/bash
# Static objects of one name have a row each, within a module and across modules.
# shellcheck source=tests/system/waits/lib.sh
source "$(dirname "$0")/lib.sh"

for waits in 1 2; do gcc -c -DWAITS=$waits -o $waits.o "$PROGRAMS/waits/timed_out.c"; done
gcc -shared -fPIC -DWAITS=4 -o libfour.so "$PROGRAMS/waits/timed_out.c"
echo 'int main(void) {}' | gcc -o program -x c - -x none 1.o 2.o -Wl,--no-as-needed ./libfour.so
traced same.fxt ./program

assert_equal "the waits of each" "1 2 4" "$(lock_rows same.fxt lock 1 waits | xargs)"
assert_match "their names" '^1 gate \(at 0x[0-9a-f]+ in program\) 2 gate \(at 0x[0-9a-f]+ in program\) 4 gate$' \
    "$(lock_rows same.fxt lock 1 waits lock | xargs)"
