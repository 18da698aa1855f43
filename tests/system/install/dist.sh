#!/bin/bash
# The tarball holds what the repository holds, less its dot files, and the packages agree with the rest.
# shellcheck source=tests/system/install/lib.sh
source "$(dirname "$0")/lib.sh"

assert_equal "the version in debian/changelog" "$("$BUILD_DIR/fxtprof" --version)" \
    "$(sed -n '1s/ (\(.*\)).*/ \1/p' "$SOURCE_DIR/debian/changelog")"
assert_equal "the version in the RPM spec" "$("$BUILD_DIR/fxtprof" --version)" \
    "$(sed -n 's/^Version: */fxtprof /p' "$SOURCE_DIR/rpm/fxtprof.spec")"
assert_equal "the libraries in debian/control" \
    "$(sed -n '/^\[\(build\|formats\)\]/,/^$/p' "$SOURCE_DIR/scripts/packages.txt" | grep -o '[^ ]*-dev' | sort)" \
    "$(grep -o '[^ ]*-dev' "$SOURCE_DIR/debian/control" | sort)"

[[ -e $SOURCE_DIR/.git ]] || skip_rest checkout "the files of the tarball: there is no repository to compare with"
need git
in_build --silent distdir distdir="$SCRATCH/tree" top_distdir="$SCRATCH/tree" TESTS=
git -C "$SOURCE_DIR" ls-files | grep -v '^\.' | sort >tracked
assert_between "tracked files" 100 100000 "$(wc -l <tracked)"
find tree -type f -printf '%P\n' | sort >distributed
assert_equal "files to add to a Makemodule.am" "" "$(comm -23 tracked distributed)"
