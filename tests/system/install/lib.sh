# shellcheck shell=bash
# For the tests of an installation, which is made from the existing build.
# shellcheck source=tests/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../lib.sh"

PATH=${PATH#"$BUILD_DIR:"}
unset MAKEFLAGS MAKELEVEL MFLAGS

in_build() {
    make --no-print-directory -C "$BUILD_DIR" "$@"
}

# Installs under ./stage, which is not where it was configured to go. Sets bindir and the like.
install_staged() {
    in_build --silent install DESTDIR="$SCRATCH/stage" >install.log
    find_installation "$SCRATCH/stage"
}

# find_installation ROOT
# shellcheck disable=SC2034 # for the tests
find_installation() {
    bindir=$(find "$1" -name fxtprof -type f -executable -printf %h)
    libdir=$(find "$1" -name libfxtprof.so -printf %h)
    pkglibexecdir=$(find "$1" -name fxtprof-manager -printf %h)
}

# from_manual HEADING LANGUAGE: the first such block of code after that heading.
from_manual() {
    awk -v heading="$1" -v fence="\`\`\`$2" '
        in_block && /^```/ { exit }
        in_block { print }
        /^#+ / && substr($0, index($0, " ") + 1) == heading { under = 1 }
        under && $0 == fence { in_block = 1 }
        END { exit !in_block }' "$SOURCE_DIR/docs/install.md"
}

# Builds $prefix out of links to the installation, with the folder names that the manual shows. This
# build may have been configured with others.
link_usual_prefix() {
    export prefix=$SCRATCH/prefix
    mkdir -p "$prefix"/{libexec,share/zsh}
    ln -s "$bindir" "$prefix/bin"
    ln -s "$libdir" "$prefix/lib"
    ln -s "$pkglibexecdir" "$prefix/libexec/fxtprof"
    ln -s "$(find "$SCRATCH/stage" -name bash-completion)" "$prefix/share/"
    ln -s "$(find "$SCRATCH/stage" -name _fxtprof -printf %h)" "$prefix/share/zsh/site-functions"
}

# Each command and action, a line each, as "report" or "session start".
all_commands() {
    local word
    for word in $(fxtprof "$@" --help | sed -n '/^\(Commands\|Actions\):/,/^$/s/^  \([a-z]*\) .*/\1/p'); do
        echo "$@" "$word"
        all_commands "$@" "$word"
    done
}

# flags_of WORD...: the long options of that command.
flags_of() {
    fxtprof "$@" --help | sed -n 's/^  \(-.,\|   \) \(--[a-z-]*\).*/\2/p'
}
