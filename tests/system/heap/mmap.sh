#!/bin/bash
# report --by mmap: every form of the calls, threads, processes, allocators and the other commands.
# shellcheck source=tests/system/heap/lib.sh
source "$(dirname "$0")/lib.sh"

# mapped TRACE [OPTION...]: "function kind mappings bytes peak live", with sizes in MiB.
mapped() {
    fxtprof report "$@" --by mmap --format csv |
        awk -F, -v m=1048576 'NR > 1 { print $1, $6, $2, $3 / m, $4 / m, $5 / m }' | LC_ALL=C sort
}

FORMS="by_syscall anonymous 2 5 2 2
committed anonymous 2 3 3 3
covered anonymous 1 4 3 3
covering anonymous 1 1 1 1
doubled anonymous 4 4 4 4
moved anonymous 2 4 1 1
of_file file 2 6 5 5
refused anonymous 1 2 2 2
reserved reserved 1 64 64 61
resized anonymous 3 7 2 2
transient anonymous 1 2 0 0
trimmed anonymous 1 8 5 5"

uninstrumented mappings "$PROGRAMS/heap/mappings.c" -fno-ipa-cp -fno-ipa-sra
assert_succeeds forms.fxt ./mappings forms
assert_equal "every form" "$FORMS" "$(mapped forms.fxt)"
assert_equal "none of it is heap" "0 0 0 0" "$(heap_totals forms.fxt)"
end_if_emulated "the other commands and modes"

assert_match "the kinds apart, and a stack" \
    'Anonymous memory.*trimmed.*Mapped files.*of_file.*Reserved addresses.*reserved.*mapped in +trimmed.*main' \
    "$(fxtprof report forms.fxt --by mmap)"
assert_match "by stack" ';covered \(mappings.c:[0-9]+\);covering \(mappings.c:[0-9]+\)' \
    "$(fxtprof report forms.fxt --by mmap-stack --format csv --match covering)"
assert_equal "--through" "moved anonymous 5 11 3 3" "$(mapped forms.fxt --through resized --match moved)"
assert_equal "a flame graph has only anonymous memory" $((40 << 20)) \
    "$(fxtprof flame forms.fxt --by mmap --format folded | awk '{ sum += $NF } END { print sum }')"

fxtprof cut forms.fxt --budget 1k -o cut.fxt
assert_equal "cut" "$FORMS" "$(mapped cut.fxt)"
assert_succeeds again.fxt ./mappings forms
fxtprof merge forms.fxt again.fxt -o merged.fxt
assert_equal "merged" "trimmed anonymous 2 16 10 10" "$(mapped merged.fxt --match trimmed)"
mkdir unstripped
cp mappings unstripped/
strip -o stripped mappings
assert_succeeds stripped.fxt ./stripped forms
fxtprof symbolize stripped.fxt --debug-dir unstripped -o named.fxt
assert_equal "symbolized" "$FORMS" "$(mapped named.fxt)"

instrumented mappings-instrumented "$PROGRAMS/heap/mappings.c"
FXTPROF_MODE=circular assert_succeeds run.fxt ./mappings-instrumented forms
assert_equal "instrumented, and from a ring" "$FORMS" "$(mapped run.fxt)"
FXTPROF_CATEGORIES=-heap assert_succeeds run.fxt ./mappings forms
assert_match "switched off" "No calls of mmap" "$(fxtprof report run.fxt --by mmap)"

assert_succeeds run.fxt ./mappings race
assert_match "threads that race for addresses" '^racing anonymous 24000 36000 1[12][0-9] 120$' "$(mapped run.fxt)"
assert_succeeds run.fxt ./mappings fork
assert_equal "a child changes only its own copy" "committed anonymous 2 3 3 3
in_parent anonymous 1 2 2 2
in_parent reserved 1 8 8 8" "$(mapped run.fxt)"
assert_succeeds run.fxt ./mappings exec
assert_equal "an exec leaves nothing live" "trimmed anonymous 1 8 8 0" "$(mapped run.fxt)"

page=$(getconf PAGESIZE)
assert_succeeds run.fxt ./mappings splinters 1
assert_equal "neighbours are joined" "300000,$((300000 * page))" \
    "$(fxtprof report run.fxt --by mmap --format csv | tail -n +2 | cut -d , -f 2,5)"
assert_succeeds run.fxt ./mappings splinters 2
assert_match "too many that are not" 'too many separate mappings.* 300,000 ' "$(fxtprof report run.fxt --by mmap)"

for name in libjemalloc.so.2 libtcmalloc_minimal.so.4 libmimalloc.so.2; do
    allocator=$(gcc -print-file-name=$name)
    [[ -f $allocator ]] || skip_rest package "$name is not installed"
    for sample in 0 1GiB; do
        MALLOC_CONF=background_thread:true FXTPROF_HEAP_SAMPLE=$sample FXTPROF_OUTPUT=run.fxt \
            LD_PRELOAD="$LIBRARY $allocator" ./mappings arenas
        assert_equal "the arenas of $name, sampled every $sample" "beside_arenas anonymous 1 1 1 1" "$(mapped run.fxt)"
    done
done

for name in jemalloc_pic tcmalloc_minimal; do
    can_patch "the arenas of an allocator in the executable" || break
    uninstrumented linked "$PROGRAMS/heap/mappings.c" "-l:lib$name.a" -lstdc++ -lm
    FXTPROF_PATCH=main assert_succeeds run.fxt ./linked arenas
    assert_equal "the arenas of $name, linked in" "beside_arenas anonymous 1 1 1 1" "$(mapped run.fxt)"
done

gcc -O2 -g -D_GNU_SOURCE -fno-ipa-cp -fno-ipa-sra -fsanitize=address -o sanitized "$PROGRAMS/heap/mappings.c"
ASAN_OPTIONS=detect_leaks=0 assert_succeeds run.fxt setarch -R ./sanitized forms
assert_equal "under ASan" "$FORMS" "$(mapped run.fxt)"

need_perfetto
assert_equal "the counter" $((23 << 20)) "$(sql forms.fxt "select cast(max(value) as int) from counter
    join counter_track t on t.id = track_id where name like 'mmap:bytes%'")"
