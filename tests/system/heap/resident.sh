#!/bin/bash
# The peak of resident size is the kernel's, however the program ends, and the header explains it.
# shellcheck source=tests/system/heap/lib.sh
source "$(dirname "$0")/lib.sh"
need jq
! is_emulated || skip emulator "an emulator has a resident size of its own"
export FXTPROF_QUIET=1

uninstrumented resident "$PROGRAMS/heap/resident.c" -fno-builtin
uninstrumented static "$PROGRAMS/heap/resident.c" -fno-builtin -static

# has_peak STATUS COMMAND...: records it, and leaves the header's line in $line.
has_peak() {
    assert_status "$1" fxtprof record -o run.fxt "${@:2}"
    assert_measured "the peak of ${*:2}, in MiB" 96 108 \
        "$(fxtprof report run.fxt --format json | jq '.run.peak_resident_bytes / 1048576 | floor')"
    line=$(fxtprof report run.fxt | matching '^Memory')
    assert_no_match "it is final" "at least" "$line"
}

for end in exit:0 kill:137 exec:0 spawn:0; do
    has_peak "${end#*:}" ./resident heap "${end%:*}"
    assert_no_match "a heap that explains it" "explains little" "$line"
done
has_peak 137 ./resident mmap kill
assert_match "a mapping" 'the heap explains little of it \(0.*up to 96.0 MiB came from mmap' "$line"
has_peak 0 ./resident static exit
assert_match "static data" 'the heap explains little of it.*static data' "$line"
has_peak 0 sh -c './resident mmap exit; true'
assert_match "a child" 'in resident \([0-9]+\).*explains little' "$line"
has_peak 0 ./static heap exit
assert_no_match "a heap that was not seen" "explains little" "$line"

assert_status 137 traced killed.fxt ./resident heap kill
wait_until test -s killed.fxt
assert_no_match "a death that no parent reported" 'resident size [0-9]' "$(fxtprof report killed.fxt)"
