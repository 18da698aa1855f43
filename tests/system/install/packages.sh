#!/bin/bash
# scripts/install-packages on RHEL and Fedora, whose rpm, dnf and sudo are mocks here.
# scripts/check-release runs it with the real apt.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../../lib.sh"

mkdir bin
install /dev/stdin bin/rpm <<'END'
#!/bin/bash
grep -qxF "${*: -1}" installed
END
install /dev/stdin bin/dnf <<'END'
#!/bin/bash
if [[ $* == *repolist* ]]; then exec cat repositories; fi
echo "$*" >>commands
printf '%s\n' "$@" | grep -vxFf unavailable >>installed
END
install /dev/stdin bin/sudo <<'END'
#!/bin/bash
[[ ! -e refuse ]] && exec "$@"
END
export PATH=$SCRATCH/bin:$PATH OS_RELEASE=$SCRATCH/os-release
unset SUDO
cp "$SOURCE_DIR"/scripts/{install-packages,packages.txt} .

# on_system ID ID_LIKE REPOSITORY...: one that has only gcc.
on_system() {
    printf 'ID="%s"\nID_LIKE="%s"\n' "$1" "$2" >os-release
    printf '%s Its name disabled\n' "${@:3}" >repositories
    echo gcc >installed
    : >commands
    : >unavailable
}

on_system fedora '' fedora updates
./install-packages build formats 2>messages
assert_equal "messages when all is well" "" "$(<messages)"
assert_match "the command" ' install autoconf .* glib2-devel .* libtracecmd-devel ' "$(<commands)"
assert_no_match "the command" ' gcc |-dev |enablerepo' "$(<commands)"
assert_equal "a second run" "" "$(./install-packages build formats 2>&1)"
assert_equal "runs of dnf" 1 "$(wc -l <commands)"

for repository in powertools crb codeready-builder-for-rhel-9-x86_64-rpms; do
    on_system rocky 'rhel centos fedora' baseos $repository "$repository-source" "${repository/%rpms/debug-rpms}-x"
    printf '%s\n' libunwind-devel zydis-devel >unavailable
    ./install-packages build 2>messages
    assert_equal "repositories turned on" "--enablerepo=$repository" "$(grep -o -- '--enablerepo[^ ]*' commands)"
    assert_match "what is missing" 'did not install: libunwind-devel zydis-devel.*dnf install epel-release' "$(<messages)"
done

on_system arch '' core
assert_match "another system" 'not of the Debian or the Fedora family.* libdw-dev ' "$(./install-packages build 2>&1)"
assert_status 2 ./install-packages build nonsense 2>messages
assert_match "an unknown group" 'from: build formats test ' "$(<messages)"

echo "== a user who cannot become root is told what to ask for"
as_user=()
((EUID != 0)) || as_user=(setpriv --reuid=65534 --regid=65534 --clear-groups)
on_system fedora '' fedora
touch refuse
chmod -R a+rwX "$SCRATCH"
for sudo in sudo '' no-such-command; do
    SUDO=$sudo "${as_user[@]}" ./install-packages build 2>messages
    assert_match "with SUDO=$sudo" "takes root: autoconf .*administrator .*/install-packages build$" "$(<messages)"
done
assert_equal "runs of dnf" "" "$(<commands)"
