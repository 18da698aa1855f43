#!/bin/bash
# Dependencies point one way: each folder includes only what docs/architecture.md allows it.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../lib.sh"
cd "$SOURCE_DIR"

declare -A may_use=(
    [fxt]=""
    [protocol]=""
    [symbolizer]=""
    [libprofile]="protocol"
    [instrument]="libprofile protocol"
    [analysis]="fxt"
    [manager]="analysis fxt protocol symbolizer"
    [formats]="analysis fxt"
    [cli]="analysis formats fxt manager protocol symbolizer"
)

# includes REGEX FOLDER...: the lines that include a header whose path starts so.
includes() {
    grep -rnE --include='*.[ch]' "^\s*#\s*include\s*[\"<]($1)" "${@:2}" || (($? == 1))
}

for folder in "${!may_use[@]}"; do
    assert_match "includes found in $folder/" . "$(includes "$folder/" "$folder")"
    forbidden='\.\./|tests/|bench/|examples/'
    for other in "${!may_use[@]}"; do
        [[ " $folder ${may_use[$folder]} " == *" $other "* ]] || forbidden+="|$other/"
    done
    assert_equal "includes that $folder/ may not have" "" "$(includes "$forbidden" "$folder")"
done

assert_equal "GLib in the traced process" "" \
    "$(includes 'glib|gio/|gmodule' instrument libprofile protocol)"
