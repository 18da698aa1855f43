#!/bin/bash
# An installation works by itself: moved, for any user, and as two files on a target.
# shellcheck source=tests/system/install/lib.sh
source "$(dirname "$0")/lib.sh"

echo "== a change of folders rebuilds what holds their paths, and a change of nothing does not"
rebuilt() {
    in_build --dry-run --assume-old=config.h install-exec-am DESTDIR="$SCRATCH/stage" "$@" |
        sed -n 's/.* -c -o \([^ ]*\).*/\1/p' | sort -u | xargs
}
assert_equal "compiled by make install" "" "$(rebuilt)"
assert_match "compiled for another libdir" 'launch\.o' "$(rebuilt libdir=/a/b/c/d)"
assert_match "compiled for another libexecdir" 'formats/input/trace_source\.o' "$(rebuilt libexecdir=/a/b/c/d)"

umask 077
install_staged
umask 022
assert_equal "files that others cannot read" "" "$(find stage -type f ! -perm -444)"
assert_equal "text that names the source or the build" "" \
    "$(matching -rIlP "(?<![a-z])(\\Q$SOURCE_DIR\\E|\\Q$BUILD_DIR\\E)/" stage)"
for file in fxtprof.h fxtprof.1 libfxtprof.3 install.md; do
    assert_equal "copies of $file" 1 "$(find stage -name $file | wc -l)"
done

instrumented app "$PROGRAMS/install/installed.c" -I"$(find stage -name fxtprof.h -printf %h)"
link_usual_prefix

echo "== the files for a target"
mkdir target
folder=$SCRATCH/target bash -ec "$(from_manual 'On a target machine' sh)"
cp "$bindir/fxtprof" target
target/fxtprof record -o recorded.fxt -- ./app
for trace in app.fxt recorded.fxt; do
    assert_equal "calls in $trace" 3 "$(PATH=$bindir:$PATH calls_of $trace step)"
done

echo "== uninstall"
cp -a stage moved
in_build --silent uninstall DESTDIR="$SCRATCH/stage"
assert_equal "what uninstall leaves" "" "$(find stage ! -type d)"

echo "== moved, and as another user"
find_installation "$SCRATCH/moved"
PATH=$bindir:$PATH
as_user=()
if runs_as_root "an installation used by another user"; then
    as_user=(setpriv --reuid=65534 --regid=65534 --clear-groups)
fi
chmod -R a+rX "$SCRATCH"
mkdir -m 777 out
ln -s "$bindir/fxtprof" "$libdir/libfxtprof.so" out
cd out
"${as_user[@]}" env FXTPROF_OUTPUT=full-path.fxt LD_PRELOAD="$libdir/libfxtprof.so" ../app
"${as_user[@]}" env FXTPROF_OUTPUT=bare.fxt LD_LIBRARY_PATH="$libdir" LD_PRELOAD=libfxtprof.so ../app
"${as_user[@]}" env FXTPROF_OUTPUT=linked-library.fxt LD_PRELOAD=./libfxtprof.so ../app
"${as_user[@]}" fxtprof record -o recorded.fxt -- ../app
"${as_user[@]}" ./fxtprof record -o linked-command.fxt -- ../app
for trace in {full-path,bare,linked-library,recorded,linked-command}.fxt; do
    assert_equal "calls in $trace" 3 "$(calls_of "$trace" step)"
done
for format in ctf dat; do
    if [[ ! -f $BUILD_DIR/fxtprof-read-$format ]]; then
        skip_part package "the installed reader of $format: this build has none"
        continue
    fi
    fxtprof convert bare.fxt --to $format -o as-$format
    fxtprof convert as-$format -o back.fxt
    assert_equal "calls by way of $format" 3 "$(calls_of back.fxt step)"
done

echo "== it was the installed manager that ran"
rm "$pkglibexecdir/fxtprof-manager"
assert_status 1 fxtprof record -o none.fxt -- ../app
FXTPROF_OUTPUT=none.fxt LD_PRELOAD=$libdir/libfxtprof.so ../app 2>messages
assert_match "the complaint" fxtprof-manager "$(<messages)"
[[ ! -e none.fxt ]] || fail "a trace was written without the manager"
