#!/bin/bash
# The manual's tables and links agree with the code and the files.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../../lib.sh"
cd "$SOURCE_DIR"

# shellcheck disable=SC2016 # Markdown's backquotes
assert_equal "the table in docs/settings.md" "$("$BUILD_DIR/tests/tools/settings_table")" \
    "$(sed -n '/^| `FXTPROF_` |/,/^$/p' docs/settings.md)"

for page in docs/*.md; do
    grep -qF "($page)" README.md || fail "the README does not list $page"
done

for page in README.md docs/*.md; do
    folder=$(dirname "$page")
    while read -r target; do
        [[ -e $folder/$target ]] || fail "$page links to $target, which is not there"
    done < <(matching -oP '\]\(\K(?!https?:)[^)#]+' "$page")
done
