#!/bin/bash
# scripts/lint-errexit finds each form in which bash would ignore a failure, and none that is sound.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../../lib.sh"
need python3 shfmt

mkdir -p tests/system
cat >tests/system/bad.sh <<'END'
! a
a && b
a && b && c
f() { ! a; b; }
if a; then b && c; fi
for x in 1 2; do ! a; done
{ a && b; } >file
c "$(a && b)"
c <(! a)
c "$(a | b || true)"
[[ $(a) != x ]] || fail
if cmp file <(a); then b; fi
assert_equal a b c || d
g() { assert_match a b c; }; g || return 0
unshare bash -ec '! a; b'
a || exit 0
trap a EXIT
END
cat >tests/system/good.sh <<'END'
! a || fail
a && b || fail
if ! a && b; then c; fi
until ! a; do b; done
f() { a && ! b; }
(a && b)
x=$(a && b) || status=$?
[[ $(<file) == x ]] || fail "$(a)"
a || assert_equal a b "$(c)"
sh -c 'a && b'
echo '! a' "a && b"
END

assert_status 1 "$SOURCE_DIR/scripts/lint-errexit" tests/system/bad.sh >findings
assert_equal "the lines with a finding" "$(seq "$(wc -l <tests/system/bad.sh)")" "$(cut -d : -f 2 findings)"
"$SOURCE_DIR/scripts/lint-errexit" tests/system/good.sh
