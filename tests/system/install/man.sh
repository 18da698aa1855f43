#!/bin/bash
# The man pages are well formed, and leave out no command, option, setting or macro.
# shellcheck source=tests/system/install/lib.sh
source "$(dirname "$0")/lib.sh"
need groff
PATH=$BUILD_DIR:$PATH

# render PAGE: as plain text, a line for each paragraph.
render() {
    groff -man -ww -Tascii -P-cbou -rLL=2000n -rHY=0 "$1" 2>warnings
    assert_equal "warnings about $1" "" "$(<warnings)"
}
render "$BUILD_DIR/packaging/fxtprof.1" >command.txt
render "$BUILD_DIR/packaging/libfxtprof.3" >library.txt
assert_match "the version" "$(fxtprof --version)" "$(tail -n 1 command.txt)"

all_commands >commands
assert_between commands 13 1000 "$(wc -l <commands)"
while read -ra words; do
    section=$(sed -n "/^   ${words[*]}\( [^a-z].*\)\?$/,/^   [a-z]/p" command.txt)
    [[ -n $section ]] || fail "fxtprof(1) has no section for ${words[*]}"
    for flag in $(flags_of "${words[@]}" | matching -vx -- --help); do
        assert_match "${words[*]}" $'\n'" +(-., )?${flag}[[:space:]]" "$section"
    done
done <commands
assert_match "an option whose help is wrapped" \
    $'--buffer SIZE\n +The most that each thread buffers; a call .* \\(default: auto\\)\\.\n' "$(<command.txt)"

assert_equal settings \
    "$(sed -n 's/^    {"\([A-Z_]*\)", SETTING_.*/FXTPROF_\1/p' "$SOURCE_DIR/protocol/settings.c")" \
    "$(sed -n 's/^ *\(FXTPROF_[A-Z_]*\)=[A-Za-z]*$/\1/p' library.txt)"

public_names() {
    grep -oE '\b(FXTPROF_[A-Z0-9_]*[A-Z0-9]|fxtprof_[a-z_]*[a-z])\(' | tr -d '(' | sort -u
}
names=$(public_names <"$SOURCE_DIR/libprofile/fxtprof.h")
for name in $names; do grep -qw "$name" library.txt || fail "libfxtprof(3) lacks $name"; done
assert_equal "names that fxtprof.h lacks" "" "$(comm -13 <(echo "$names") <(public_names <library.txt))"

echo "== a cross build, with no fxtprof to ask"
"$SOURCE_DIR/packaging/fill-man-page" ./absent 1.2 <"$SOURCE_DIR/packaging/fxtprof.1.in" >cross.1
assert_match "the list of commands" 'COMMANDS.* fxtprof --help lists them' "$(render cross.1)"
