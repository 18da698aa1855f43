#!/bin/bash
# The plans of real programs and libraries are sound and nearly whole. A file that must not be
# patched, or that is damaged, is refused with a reason.
# shellcheck source=tests/system/patch/lib.sh
source "$(dirname "$0")/lib.sh"

need gcc g++ clang ld.lld python3
PATH=$BUILD_DIR/tests/tools:$PATH

# assert_sound PERCENT FILE: at least that share of its functions is patched.
assert_sound() {
    local counts patched alone
    counts=$(check_plan "$2")
    read -r patched alone _ <<<"$counts"
    assert_between "share of the functions of $2 that are patched" "$1" 100 \
        $((100 * patched / (patched + alone)))
}

# assert_refused FILE REASON
assert_refused() {
    assert_status 1 plan "$1" 2>refusal
    assert_equal "refusal" "$1: $2" "$(<refusal)"
}

assert_sound 98 "$(g++ -print-file-name=libstdc++.so.6)"
assert_sound 98 "$(gcc -print-file-name=libglib-2.0.so.0)"
assert_sound 98 "$(gcc -print-file-name=libm.so.6)"
assert_sound 95 "$(gcc -print-file-name=libc.so.6)"
assert_sound 95 "$(gcc -print-prog-name=collect2)" # it is not position-independent
large=$(g++ -print-file-name=libstdc++.so.6)
assert_equal "a plan by four threads" "$(plan "$large" 1 | sed '1s/ [0-9]*$//')" \
    "$(plan "$large" 4 | sed '1s/ [0-9]*$//')"
if command -v aarch64-linux-gnu-g++ >/dev/null; then
    assert_sound 98 "$(aarch64-linux-gnu-g++ -print-file-name=libstdc++.so.6)"
    assert_sound 98 "$(aarch64-linux-gnu-g++ -print-file-name=libc.so.6)"
else
    skip_part architecture "plans of libraries for aarch64: there is no cross compiler"
fi

seed=$SOURCE_DIR/tests/fuzz/planner_seed.c
library() {
    clang -O2 -fexceptions -fPIC -shared -nostdlib -fuse-ld=lld "$seed" -o "$@"
}
library whole.so

: >empty
assert_refused empty "not an ELF file"
assert_refused "$seed" "not an ELF file"
assert_refused missing "No such file or directory"
for size in 64 1000 -1; do
    head -c $size whole.so >cut.so
    assert_refused cut.so "its file is cut short"
done

# with_sections FILE STATEMENT: a copy of whole.so, in which that has changed the file's header `elf`
# or the list `sections`. Each is a list of the fields.
with_sections() {
    python3 - "$@" <<'END'
import struct, sys
ELF, SECTION = struct.Struct("<16sHHIQQQIHHHHHH"), struct.Struct("<IIQQQQIIQQ")
data = open("whole.so", "rb").read()
elf = list(ELF.unpack_from(data))
sections = [list(fields) for fields in SECTION.iter_unpack(data[elf[6]:])]
text = next(section for section in sections if section[2] & 4)
exec(sys.argv[2])
elf[12] = len(sections)
open(sys.argv[1], "wb").write(ELF.pack(*elf) + data[ELF.size:elf[6] or None] + b"".join(SECTION.pack(*s) for s in sections))
END
}
with_sections bare.so 'sections.clear(); elf[6] = elf[13] = 0'
assert_refused bare.so "its file has no section headers"
with_sections long.so 'text[5] = 1 << 29'
assert_refused long.so "its file is cut short"
with_sections shared.so 'sections += [text[:3] + [i << 16] + text[4:] for i in range(1, 1000)]'
assert_refused shared.so "the sections of its file overlap"
with_sections apart.so 'sections.append(text[:3] + [1 << 29, 0, 16] + text[6:])'
assert_refused apart.so "its sections of code lie too far apart"
with_sections high.so 'text[3] = 1 << 31'
assert_refused high.so "its code lies above the first 2 GiB of its addresses"

library riscv.so --target=riscv64-linux-gnu -mno-relax
assert_refused riscv.so "its code is for another processor"
library narrow.so --target=i386-linux-gnu
assert_refused narrow.so "it is no 64-bit, little-endian ELF file"
library tableless.so -fno-exceptions -fno-asynchronous-unwind-tables
assert_refused tableless.so "it has no unwind tables"
library relocated.so -fno-PIC -mcmodel=large -Wl,-z,notext
assert_refused relocated.so "the loader changes its code, by text relocations"
library java.so -Wl,-soname,libjvm.so
assert_refused java.so "Java's virtual machine inspects the addresses at which its code runs"

# If the time grew with the square of a function's size, this would take minutes.
gcc -shared -nostdlib -o long_function.so "$PROGRAMS/patch/long_function.s"
timeout 30 plan long_function.so >long_function.out
assert_match "a long function" "^1 1 .* it has too many exits$" "$(<long_function.out)"

need go
assert_refused "$(command -v go)" "Go's runtime inspects the addresses at which its code runs"
