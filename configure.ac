AC_PREREQ([2.69])
AC_INIT([fxtprof], [0.1.0])
AC_CONFIG_SRCDIR([fxt/record.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_CANONICAL_HOST
AC_PROG_CC
AC_PROG_CXX
AM_PROG_AS
AM_PROG_AR
AC_PROG_RANLIB
AM_CONDITIONAL([CROSS_COMPILING], [test "$cross_compiling" = yes])
m4_ifndef([PKG_PROG_PKG_CONFIG], [m4_fatal([pkg-config is missing: install the package pkg-config])])
PKG_PROG_PKG_CONFIG

AS_CASE([$host], [x86_64-*linux*|aarch64-*linux*], [],
        [AC_MSG_ERROR([fxtprof runs on x86-64 and aarch64 Linux, not on $host])])
AM_CONDITIONAL([AARCH64], [test "$host_cpu" = aarch64])

AC_MSG_CHECKING([for gcc 8 or later, or clang])
AC_COMPILE_IFELSE([AC_LANG_SOURCE([[
#if !defined __clang__ && __GNUC__ < 8
#error
#endif
int unused;]])], [AC_MSG_RESULT([yes])],
                  [AC_MSG_ERROR([$CC is too old: set CC to gcc 8 or later, or to clang])])

AC_MSG_CHECKING([for glibc 2.28 or later])
AC_COMPILE_IFELSE([AC_LANG_SOURCE([[
#include <gnu/libc-version.h>
_Static_assert(__GLIBC_PREREQ(2, 28), "");]])], [AC_MSG_RESULT([yes])],
                  [AC_MSG_ERROR([the C library is not glibc 2.28 or later])])
dnl Before 2.34, glibc has these in libraries of their own.
AC_SEARCH_LIBS([dlsym], [dl])
AC_SEARCH_LIBS([pthread_create], [pthread])

dnl FXTPROF_PACKAGES(Debian's packages, Fedora's packages)
AC_DEFUN([FXTPROF_PACKAGES], [install $1 (Debian, Ubuntu) or $2 (Fedora, RHEL)])

dnl FXTPROF_REQUIRE(VARIABLE, pkg-config module, Debian's package, Fedora's package)
AC_DEFUN([FXTPROF_REQUIRE],
         [PKG_CHECK_MODULES([$1], [$2], [],
                            [AC_MSG_ERROR([$2 is missing: FXTPROF_PACKAGES([$3], [$4])])])])

FXTPROF_REQUIRE([GLIB], [glib-2.0 >= 2.56], [libglib2.0-dev], [glib2-devel])
FXTPROF_REQUIRE([ZLIB], [zlib], [zlib1g-dev], [zlib-devel])
FXTPROF_REQUIRE([LIBDW], [libdw >= 0.176], [libdw-dev], [elfutils-devel])
FXTPROF_REQUIRE([LZMA], [liblzma], [liblzma-dev], [xz-devel])
FXTPROF_REQUIRE([LIBUNWIND], [libunwind >= 1.3], [libunwind-dev], [libunwind-devel])
dnl As system headers, GLib's are spared our warnings.
GLIB_CFLAGS=`echo "$GLIB_CFLAGS" | sed 's/-I/-isystem /g'`

have_demangler=no
AC_CHECK_HEADERS([libiberty/demangle.h demangle.h], [have_demangler=yes; break])
AC_CHECK_LIB([iberty], [cplus_demangle_v3_callback], [AC_SUBST([DEMANGLER_LIBS], [-liberty])],
             [have_demangler=no])
AS_IF([test $have_demangler = no],
      [AC_MSG_ERROR([libiberty is missing: FXTPROF_PACKAGES([libiberty-dev], [binutils-devel])])])
AC_CHECK_LIB([iberty], [rust_demangle_callback],
             [AC_DEFINE([HAVE_RUST_DEMANGLE_CALLBACK], [1], [Define if libiberty is 2.35 or later.])],
             [AC_MSG_WARN([this libiberty cannot demangle the Rust symbols that start with _R])])

AC_ARG_WITH([zydis], [AS_HELP_STRING([--without-zydis], [do without patching x86-64 code])], [],
            [with_zydis=auto])
m4_define([NO_ZYDIS],
          [to patch x86-64 code (-P, and the hooks of muted functions), FXTPROF_PACKAGES([libzydis-dev 4], [zydis-devel 4])])
AS_IF([test "$with_zydis" != no],
      [AC_CHECK_LIB([Zydis], [ZydisDecoderDecodeFull],
                    [AC_SUBST([ZYDIS_LIBS], [-lZydis])
                     AC_DEFINE([HAVE_ZYDIS], [1], [Define if Zydis 4 is there to decode instructions.])],
                    [AS_IF([test "$with_zydis" = yes], [AC_MSG_ERROR([NO_ZYDIS])],
                           [AC_MSG_WARN([NO_ZYDIS])])])])
AM_CONDITIONAL([HAVE_ZYDIS], [test -n "$ZYDIS_LIBS"])
AM_CONDITIONAL([HAVE_X86_64_DECODER], [test -n "$ZYDIS_LIBS" && test "$host_cpu" = x86_64])

dnl FXTPROF_OPTIONAL(VARIABLE, option, pkg-config modules, what they are for, Debian's packages,
dnl                  Fedora's packages)
AC_DEFUN([FXTPROF_OPTIONAL],
         [AC_ARG_WITH([$2], [AS_HELP_STRING([--without-$2], [do without $4])], [], [with_$2=auto])
          AS_IF([test "$with_$2" != no],
                [PKG_CHECK_MODULES([$1], [$3], [with_$2=yes],
                                   [AS_IF([test "$with_$2" = yes],
                                          [AC_MSG_ERROR([for $4, FXTPROF_PACKAGES([$5], [$6])])],
                                          [AC_MSG_WARN([for $4, FXTPROF_PACKAGES([$5], [$6])])])])])
          $1_CFLAGS=`echo " $$1_CFLAGS" | sed 's/ -I/ -isystem /g'`
          AM_CONDITIONAL([HAVE_$1], [test "$with_$2" = yes])])

FXTPROF_OPTIONAL([BABELTRACE], [babeltrace], [babeltrace2], [reading CTF], [libbabeltrace2-dev],
                 [libbabeltrace2-devel])
FXTPROF_OPTIONAL([NCURSES], [ncurses], [ncursesw], [the screens of browse and top], [libncurses-dev],
                 [ncurses-devel])
FXTPROF_OPTIONAL([TRACECMD], [tracecmd], [libtracecmd >= 1.3 libtraceevent libtracefs libzstd],
                 [reading trace.dat],
                 [libtracecmd-dev libtraceevent-dev libtracefs-dev libzstd-dev],
                 [libtracecmd-devel libtraceevent-devel libtracefs-devel libzstd-devel])

PKG_CHECK_MODULES([CRITERION], [criterion], [have_criterion=yes],
                  [have_criterion=no
                   AC_MSG_WARN([criterion is missing: for the unit tests, install libcriterion-dev (Debian, Ubuntu)])])
AM_CONDITIONAL([HAVE_CRITERION], [test "$have_criterion" = yes])

dnl Intel's Skylake family decodes a jump that touches a 32-byte boundary slowly, every time, and the
dnl hooks and the manager's inner loop are little but jumps. clang and gcc spell the remedy differently.
AC_MSG_CHECKING([how to keep jumps within 32-byte boundaries])
saved_CFLAGS=$CFLAGS
for flag in -mbranches-within-32B-boundaries -Wa,-mbranches-within-32B-boundaries ''; do
    CFLAGS="$saved_CFLAGS -Werror $flag"
    AC_COMPILE_IFELSE([AC_LANG_PROGRAM([])], [break])
done
CFLAGS=$saved_CFLAGS
AC_SUBST([ALIGN_JUMPS], [$flag])
AC_MSG_RESULT([${flag:-no need}])

dnl FXTPROF_IF_COMPILES(what is checked, flags, source, if it compiles, if not)
AC_DEFUN([FXTPROF_IF_COMPILES],
         [AC_MSG_CHECKING([$1])
          CFLAGS="$saved_CFLAGS $2"
          AC_COMPILE_IFELSE([AC_LANG_SOURCE([[$3]])], [AC_MSG_RESULT([yes]); $4], [AC_MSG_RESULT([no]); $5])
          CFLAGS=$saved_CFLAGS])

dnl Before version 10, gcc warns of conversions that cannot lose anything.
FXTPROF_IF_COMPILES([whether -Wconversion is precise], [-Wconversion -Werror],
                    [unsigned char next(unsigned char byte, unsigned char step) { return byte += step; }],
                    [AC_SUBST([WCONVERSION], [-Wconversion])], [:])

dnl gcc 8 refuses the inline atof there, even if nothing calls it.
FXTPROF_IF_COMPILES([whether stdlib.h does without vector registers], [-O2 -mgeneral-regs-only],
                    [@%:@include <stdlib.h>], [:], [AC_SUBST([NO_INLINE_LIBC], [-D__NO_INLINE__])])

dnl The hooks' tables are sections that only their bounds refer to, which lld would drop.
AC_MSG_CHECKING([how to keep sections that are found by their bounds])
saved_LDFLAGS=$LDFLAGS
for flag in -Wl,-z,nostart-stop-gc ''; do
    LDFLAGS="$saved_LDFLAGS -Wl,--fatal-warnings $flag"
    AC_LINK_IFELSE([AC_LANG_PROGRAM([])], [break])
done
LDFLAGS=$saved_LDFLAGS
AC_SUBST([KEEP_TABLES], [$flag])
AC_MSG_RESULT([${flag:-no need}])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR], [-Werror])])

AC_ARG_ENABLE([sanitizers],
              [AS_HELP_STRING([--enable-sanitizers@<:@=thread@:>@],
                              [build all but the preloaded library with ASan and UBSan, or with TSan])])
AS_CASE([${enable_sanitizers:-no}],
        [no], [],
        [yes], [SANITIZE='-fsanitize=address,undefined -fno-sanitize-recover=all'],
        [thread], [SANITIZE=-fsanitize=thread
                   AC_DEFINE([THREAD_SANITIZER], [1], [Define in a build with ThreadSanitizer.])
                   GLIB_LIBS="tests/tools/libtsan_glib.a $GLIB_LIBS"],
        [AC_MSG_ERROR([--enable-sanitizers takes no value, or thread])])
AC_SUBST([SANITIZE])
AM_CONDITIONAL([THREAD_SANITIZER], [test "$enable_sanitizers" = thread])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
