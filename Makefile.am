# One Makefile for the whole tree; each folder lists its own files in a Makemodule.am.

WARNINGS = -Wall -Wextra -Wshadow $(WCONVERSION) -Wformat=2 -Wundef -Wwrite-strings \
	-Wstrict-prototypes -Wmissing-prototypes -Wno-missing-field-initializers $(WERROR)

AM_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir) -isystem $(top_srcdir)/compat \
	$(GLIB_CFLAGS) $(ZLIB_CFLAGS) $(LIBDW_CFLAGS) $(LZMA_CFLAGS)
AM_CFLAGS = -std=gnu11 -pthread $(WARNINGS) $(SANITIZE) $(ALIGN_JUMPS)
ARFLAGS = cr

bin_PROGRAMS =
check_PROGRAMS =
noinst_LIBRARIES =
CLEANFILES =
EXTRA_DIST = LICENSE $(wildcard $(srcdir)/README.md) docs examples scripts
TESTS =

include compat/Makemodule.am
include base/Makemodule.am
include support/Makemodule.am
include fxt/Makemodule.am
include symbolizer/Makemodule.am
include planner/Makemodule.am
include analysis/Makemodule.am
include formats/Makemodule.am
include protocol/Makemodule.am
include libprofile/Makemodule.am
include instrument/Makemodule.am
include manager/Makemodule.am
include cli/Makemodule.am
include packaging/Makemodule.am
include tests/Makemodule.am
include bench/Makemodule.am
