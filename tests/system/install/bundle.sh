#!/bin/bash
# The bundle records with what it carries, and none of that reaches the traced program's own loading.
# shellcheck source=tests/system/install/lib.sh
source "$(dirname "$0")/lib.sh"
need patchelf objcopy

umask 077
in_build --silent bundle BUNDLE="$SCRATCH/some.tar.gz"
umask 022
tar -xpf some.tar.gz
mv some 'un packed'
assert_equal "files that others cannot read" "" "$(find 'un packed' ! -perm -444)"

echo "== each file of another project has its licence"
cd 'un packed'
assert_equal "the index" "$(find libexec/fxtprof-loader libexec/*/ -type f | sort)" \
    "$(awk '/^libexec/ { print $1 }' licences/INDEX | sort)"
sources=$(awk '/^(libexec|libiberty)/ { print $(NF - 1) }' licences/INDEX | sort -u)
assert_equal "folders with licences" "$sources" "$(find licences -mindepth 2 -size +0 -printf '%h\n' | cut -d/ -f2 | sort -u)"
grep -rqi 'GNU LESSER GENERAL PUBLIC LICENSE' licences/glib2*
cd ..
# LD_PRELOAD cannot hold a space.
mv 'un packed' moved
PATH=$SCRATCH/moved/bin:$PATH

mkdir notices texts
echo unknown >libunknown.so
assert_status 1 "$SOURCE_DIR/packaging/bundle/copy-licences" notices <<<$'place\tlibunknown.so' 2>messages
assert_match "a library of no package" 'licence of libunknown.so.*BUNDLE_LICENCES' "$(<messages)"
echo terms >texts/libunknown.so
BUNDLE_LICENCES=texts "$SOURCE_DIR/packaging/bundle/copy-licences" notices <<<$'place\tlibunknown.so'
assert_equal "its licence" terms "$(<notices/libunknown.so/licence)"

# assert_recorded TRACE: it has a stack that only libunwind can find.
assert_recorded() {
    assert_match "stacks in $1" 'main.*outer.*inner|inner.*outer.*main' \
        "$(fxtprof report "$1" --by heap-stack --format csv | grep 123456)"
}

echo "== the program's search for libraries finds what it would without the bundle"
cc -O0 -g "$PROGRAMS/install/bundled.c" -o app -ldl
mkdir own
names=(liblzma.so.5 libunwind.so.8 libglib-2.0.so.0 libdw.so.1)
for name in "${names[@]}"; do cc -shared -x c /dev/null -o "own/$name"; done
for search in '' "$SCRATCH/own"; do
    native=$(LD_LIBRARY_PATH=$search ./app "${names[@]}")
    assert_equal "under record" "$native" \
        "$(LD_LIBRARY_PATH=$search fxtprof record -q -o recorded.fxt -- ./app "${names[@]}")"
    assert_equal "under the preload" "$native" "$(FXTPROF_OUTPUT=preloaded.fxt \
        LD_LIBRARY_PATH=$SCRATCH/moved/lib${search:+:$search} LD_PRELOAD=libfxtprof.so ./app "${names[@]}")"
    assert_recorded recorded.fxt
    assert_recorded preloaded.fxt
done
assert_equal "the loader's variables" "$(env | matching ^LD_)" \
    "$(fxtprof record -q -o env.fxt -- env | matching ^LD_ | matching -v '^LD_PRELOAD=[^:]*/libfxtprof.so$')"

in_root() {
    PATH=$PATH:/usr/sbin unshare --map-root-user --mount \
        sh -ec 'mount --rbind /proc root/proc; exec chroot root "$@"' sh "$@"
}

mkdir -p root/{proc,tmp}
if can_unshare "a root with nothing installed" --mount mount --rbind /proc root/proc; then
    echo "== in a root with no glibc"
    cp -a moved app root
    cc -static -x c - -o root/static <<<'int main(void) { return 0; }'
    in_root /moved/bin/fxtprof record -o /static.fxt -- /static
    assert_match "the trace, read there" '"static"' "$(in_root /moved/bin/fxtprof dump /static.fxt)"

    echo "== in one with only the program's own libraries"
    ldd app | grep -o '/[^ ]*' | xargs cp --parents --target-directory=root
    in_root /moved/bin/fxtprof record -o /app.fxt -- /app
    assert_recorded root/app.fxt
fi
