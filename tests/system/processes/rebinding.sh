#!/bin/bash
# An import that we have a hook for leads to the same function as it does untraced, and rebinding it
# leaves no other trace.
# shellcheck source=tests/system/processes/lib.sh
source "$(dirname "$0")/lib.sh"

# library NAME [FLAG...]
library() {
    gcc -O2 -shared -fPIC -o "$1.so" "$PROGRAMS/processes/rebinding_library.c" -Wl,-z,lazy,--no-as-needed "${@:2}"
}

# prints WHAT EXPECTED COMMAND...
prints() {
    assert_equal "$1, untraced" "$2" "$("${@:3}")"
    assert_equal "$1" "$2" "$(launch run.fxt "${@:3}" 2>messages)"
}

gcc -O2 -D_GNU_SOURCE -o host "$PROGRAMS/processes/rebinding_host.c"
gcc -O2 -D_GNU_SOURCE -o exporting_host "$PROGRAMS/processes/rebinding_host.c" -DEXPORTED -rdynamic
echo 'OLD { }; NEW { mallocx; } OLD;' >two_versions.map
echo 'OTHER { mallocx; };' >other_version.map
library first '-DANSWER="first"'
library second '-DANSWER="second"'
library two_versions '-DANSWER="new"' '-DOLD_ANSWER="old"' -Wl,--version-script=two_versions.map
library other_version '-DANSWER="other"' -Wl,--version-script=other_version.map
library unlinked
for name in first second two_versions; do library "uses_$name" "$PWD/$name.so"; done
library indirect "$PWD/uses_second.so"

prints "the executable's comes first" "the host's" ./exporting_host ./uses_first.so
prints "a global one comes next" first ./host +./first.so ./uses_second.so
prints "two local ones" $'first\nsecond' ./host ./uses_first.so ./indirect.so
prints "no version means the oldest" old ./host +./two_versions.so ./unlinked.so
prints "another version is passed over" new ./host +./other_version.so ./uses_two_versions.so
prints "one without a version is not" first ./host +./first.so ./uses_two_versions.so
prints "a library stays while it is used" $'first\nfirst' ./host +./first.so ./unlinked.so -

# The program headers are moved to 16 MiB into the file, beyond what is mapped.
library moved "$PWD/first.so" -Wl,-z,relro,-z,now
dd if=moved.so of=moved.so bs=64 skip=1 seek=$((1 << 18)) count=16 conv=notrunc status=none
printf '\0\0\0\1' | dd of=moved.so bs=1 seek=32 conv=notrunc status=none
prints "program headers at the end" first ./host ./moved.so
prints "the same in a namespace" first ./host =./moved.so

end_if_emulated "a module of iconv"
gcc -O2 -o pending_error "$PROGRAMS/processes/pending_error.c"
prints "dlerror" kept ./pending_error

gcc -O2 -pthread -o fork_while_looking "$PROGRAMS/processes/fork_while_looking.c"
prints "a fork during a lookup" "" ./fork_while_looking
