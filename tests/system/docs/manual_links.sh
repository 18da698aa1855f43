#!/bin/bash
# The manual's links, anchors and pictures work, in the source and in the installed copy.
# shellcheck source=tests/system/install/lib.sh
source "$(dirname "$0")/../install/lib.sh"

# prose_of PAGE: without its blocks of code.
prose_of() {
    awk '/^```/ { inside = !inside; next } !inside' "$1"
}

# anchors_of PAGE: as GitHub makes them from the headings.
anchors_of() {
    prose_of "$1" | sed -n 's/^##* //p' | tr '[:upper:] ' '[:lower:]-' | tr -cd 'a-z0-9_\n-'
}

# broken_links PAGE...
broken_links() {
    local page link file anchors
    for page; do
        for link in $(prose_of "$page" | matching -oP '\]\(\K(?!https?:)[^)]+'); do
            file=$page
            [[ $link == '#'* ]] || file=$(dirname "$page")/${link%%#*}
            anchors=
            [[ ! -f $file || $link != *'#'* ]] || anchors=$(anchors_of "$file")
            if [[ ! -f $file || ($link == *'#'* && $'\n'$anchors$'\n' != *$'\n'${link#*#}$'\n'*) ]]; then
                echo "${page##*/}: $link"
            fi
        done
    done
}

printf '%s\n' '# A title' '[](#a-title) [](bad.md#a-title) [](bad.md#absent) ![](absent.png)' >bad.md
assert_equal "a page with faults" $'bad.md: bad.md#absent\nbad.md: absent.png' "$(broken_links bad.md)"

echo "== in the source"
assert_equal "broken links" "" "$(broken_links "$SOURCE_DIR/README.md" "$SOURCE_DIR"/docs/*.md)"
for page in "$SOURCE_DIR"/docs/*.md; do
    grep -qF "(docs/${page##*/})" "$SOURCE_DIR/README.md" || fail "the README does not list ${page##*/}"
done
folders=("$SOURCE_DIR"/{analysis,cli,examples,formats,instrument,libprofile,manager,planner,protocol,support})
for page in $(matching -rhoE --include='*.[ch]' 'docs/[a-z-]+\.md' "${folders[@]}" | sort -u); do
    [[ -f $SOURCE_DIR/$page ]] || fail "the code names $page, which is not there"
done

echo "== installed"
in_build --silent install-docDATA install-examplesDATA docdir="$SCRATCH/installed"
assert_equal "pages and pictures" "$(ls "$SOURCE_DIR/docs")" "$(ls --ignore=examples installed)"
assert_equal "broken links" "" "$(broken_links installed/*.md)"
for example in $(matching -ohE 'examples/[a-z_]+\.c' installed/*.md | sort -u); do
    [[ -f installed/$example ]] || fail "$example is not installed"
done
