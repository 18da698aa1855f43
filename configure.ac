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
m4_ifndef([PKG_PROG_PKG_CONFIG], [m4_fatal([pkg-config is missing: install the package pkg-config])])
PKG_PROG_PKG_CONFIG

AS_CASE([$host], [x86_64-*linux*|aarch64-*linux*], [],
        [AC_MSG_ERROR([fxtprof runs on x86-64 and aarch64 Linux, not on $host])])

dnl FXTPROF_REQUIRE(VARIABLE, pkg-config module, Debian package)
AC_DEFUN([FXTPROF_REQUIRE],
         [PKG_CHECK_MODULES([$1], [$2], [],
                            [AC_MSG_ERROR([$2 is missing: install the package $3])])])

FXTPROF_REQUIRE([GLIB], [glib-2.0 >= 2.68], [libglib2.0-dev])
FXTPROF_REQUIRE([ZLIB], [zlib], [zlib1g-dev])
FXTPROF_REQUIRE([LIBDW], [libdw], [libdw-dev])
FXTPROF_REQUIRE([LIBUNWIND], [libunwind], [libunwind-dev])
dnl As system headers, GLib's are spared our warnings.
GLIB_CFLAGS=`echo "$GLIB_CFLAGS" | sed 's/-I/-isystem /g'`

AC_CHECK_LIB([iberty], [cplus_demangle], [AC_SUBST([DEMANGLER_LIBS], [-liberty])],
             [AC_MSG_ERROR([libiberty is missing: install the package libiberty-dev])])

PKG_CHECK_MODULES([CRITERION], [criterion], [have_criterion=yes],
                  [have_criterion=no
                   AC_MSG_WARN([criterion is missing: for the unit tests, install the package libcriterion-dev])])
AM_CONDITIONAL([HAVE_CRITERION], [test "$have_criterion" = yes])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR], [-Werror])])

AC_ARG_ENABLE([sanitizers],
              [AS_HELP_STRING([--enable-sanitizers],
                              [build all but the preloaded library with ASan and UBSan])])
AS_IF([test "$enable_sanitizers" = yes],
      [AC_SUBST([SANITIZE], ['-fsanitize=address,undefined -fno-sanitize-recover=all'])])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
