#!/bin/bash
# The reference agrees with the code.
# shellcheck source=tests/system/install/lib.sh
source "$(dirname "$0")/../install/lib.sh"
PATH=$BUILD_DIR:$PATH
reference=$SOURCE_DIR/docs/reference.md

# shellcheck disable=SC2016 # Markdown's backquotes
assert_equal "the table of settings" "$("$BUILD_DIR/tests/tools/settings_table")" \
    "$(sed -n '/^| `FXTPROF_` |/,/^$/p' "$reference")"

# An option may be in its command's row, among the shared ones, or a setting.
shared=$(sed -n '/^| Shared option/,/^$/p' "$reference")
# shellcheck disable=SC2016 # the same
settings=$(sed -n 's/^| `\([A-Z_]*\)` |.*/`--\1`/p' "$reference" | tr A-Z_ a-z-)
all_commands >commands
assert_between commands 17 1000 "$(wc -l <commands)"
while read -ra words; do
    row=$(matching -F "| [\`${words[0]}\`]" "$reference")
    [[ -n $row ]] || fail "the reference has no row for ${words[0]}"
    [[ $row != *[Tt]"he settings"* ]] || row+=$settings
    for flag in $(flags_of "${words[@]}" | matching -vx -- --help); do
        [[ $row$shared == *"\`$flag"[\`\ ]* ]] || fail "the reference lacks ${words[*]} $flag"
    done
done <commands
