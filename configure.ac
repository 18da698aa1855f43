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

dnl FXTPROF_REQUIRE(VARIABLE, pkg-config module, Debian package)
AC_DEFUN([FXTPROF_REQUIRE],
         [PKG_CHECK_MODULES([$1], [$2], [],
                            [AC_MSG_ERROR([$2 is missing: install the package $3])])])

FXTPROF_REQUIRE([GLIB], [glib-2.0 >= 2.68], [libglib2.0-dev])
FXTPROF_REQUIRE([ZLIB], [zlib], [zlib1g-dev])
FXTPROF_REQUIRE([LIBDW], [libdw], [libdw-dev])
FXTPROF_REQUIRE([LZMA], [liblzma], [liblzma-dev])
FXTPROF_REQUIRE([LIBUNWIND], [libunwind], [libunwind-dev])
dnl As system headers, GLib's are spared our warnings.
GLIB_CFLAGS=`echo "$GLIB_CFLAGS" | sed 's/-I/-isystem /g'`

AC_CHECK_LIB([iberty], [cplus_demangle], [AC_SUBST([DEMANGLER_LIBS], [-liberty])],
             [AC_MSG_ERROR([libiberty is missing: install the package libiberty-dev])])

AC_CHECK_LIB([Zydis], [ZydisDecoderDecodeFull],
             [AC_SUBST([ZYDIS_LIBS], [-lZydis])
              AC_DEFINE([HAVE_ZYDIS], [1], [Define if Zydis 4 is there to decode instructions.])],
             [AC_MSG_WARN([to patch out the hooks of muted functions, install libzydis-dev (version 4)])])
AM_CONDITIONAL([HAVE_ZYDIS], [test -n "$ZYDIS_LIBS"])
AM_CONDITIONAL([HAVE_X86_64_DECODER], [test -n "$ZYDIS_LIBS" && test "$host_cpu" = x86_64])

dnl FXTPROF_OPTIONAL(VARIABLE, option, pkg-config modules, what they are for, Debian packages)
AC_DEFUN([FXTPROF_OPTIONAL],
         [AC_ARG_WITH([$2], [AS_HELP_STRING([--without-$2], [do without $4])], [], [with_$2=auto])
          AS_IF([test "$with_$2" != no],
                [PKG_CHECK_MODULES([$1], [$3], [with_$2=yes],
                                   [AS_IF([test "$with_$2" = yes],
                                          [AC_MSG_ERROR([for $4, install $5])],
                                          [AC_MSG_WARN([for $4, install $5])])])])
          $1_CFLAGS=`echo " $$1_CFLAGS" | sed 's/ -I/ -isystem /g'`
          AM_CONDITIONAL([HAVE_$1], [test "$with_$2" = yes])])

FXTPROF_OPTIONAL([BABELTRACE], [babeltrace], [babeltrace2], [reading CTF], [libbabeltrace2-dev])
FXTPROF_OPTIONAL([NCURSES], [ncurses], [ncursesw], [the screens of browse and top], [libncurses-dev])
FXTPROF_OPTIONAL([TRACECMD], [tracecmd], [libtracecmd >= 1.3 libtraceevent libtracefs libzstd],
                 [reading trace.dat],
                 [libtracecmd-dev libtraceevent-dev libtracefs-dev libzstd-dev])

PKG_CHECK_MODULES([CRITERION], [criterion], [have_criterion=yes],
                  [have_criterion=no
                   AC_MSG_WARN([criterion is missing: for the unit tests, install the package libcriterion-dev])])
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
