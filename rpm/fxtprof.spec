# For Fedora, and for RHEL 8 and later with EPEL and CRB (PowerTools). docs/install.md says how to
# build it. --with and --without choose the optional parts, which by default only Fedora gets.
%if 0%{?rhel}
%bcond_with babeltrace
%bcond_with tracecmd
%bcond_with zydis
%else
%bcond_without babeltrace
%bcond_without tracecmd
%bcond_without zydis
%endif

Name:           fxtprof
Version:        0.1.0
Release:        1%{?dist}
Summary:        Tracing profiler for C and C++ whose traces open in Perfetto
# The demangler, from libiberty, is linked statically.
License:        MIT AND LGPL-2.1-or-later AND GPL-2.0-or-later WITH GCC-exception-2.0
Source0:        %{name}-%{version}.tar.gz
ExclusiveArch:  x86_64 aarch64

BuildRequires:  binutils-devel
BuildRequires:  diffutils
BuildRequires:  gcc
BuildRequires:  gcc-c++
BuildRequires:  make
BuildRequires:  pkgconfig(glib-2.0) >= 2.56
BuildRequires:  pkgconfig(libdw)
BuildRequires:  pkgconfig(liblzma)
BuildRequires:  pkgconfig(libunwind)
BuildRequires:  pkgconfig(ncursesw)
BuildRequires:  pkgconfig(zlib)
%if %{with babeltrace}
BuildRequires:  pkgconfig(babeltrace2)
%endif
%if %{with tracecmd}
BuildRequires:  pkgconfig(libtracecmd) >= 1.3
BuildRequires:  pkgconfig(libtraceevent)
BuildRequires:  pkgconfig(libtracefs)
BuildRequires:  pkgconfig(libzstd)
%endif
%if %{with zydis}
BuildRequires:  zydis-devel >= 4
%endif

# These are opened at run time, so rpm does not see them.
Requires:       libunwind%{?_isa}
Recommends:     libzstd%{?_isa}
Suggests:       elfutils-debuginfod-client%{?_isa}

%description
Run a binary as it is with "fxtprof record -P auto", or compile it with
-finstrument-functions and preload libfxtprof.so, to get one trace of its
calls, threads, lock waits and heap, with exact figures for every function.

The fxtprof command prints reports, call trees and flame graphs, compares
runs, and converts between FXT, CTF and trace.dat.

%prep
%autosetup

%build
%configure --docdir=%{_docdir}/%{name} --with-ncurses \
    --with%{!?with_babeltrace:out}-babeltrace --with%{!?with_tracecmd:out}-tracecmd \
    --with%{!?with_zydis:out}-zydis
%make_build

%install
%make_install

%check
# Most other tests need Perfetto, which Fedora does not carry.
%make_build check check_PROGRAMS= \
    TESTS="$(printf 'tests/system/%%s.sh ' compatibility/exports compatibility/stored_traces install/install)"

%files
%license LICENSE
%doc %{_docdir}/%{name}/
%{_bindir}/fxtprof
%{_libdir}/libfxtprof.so
%{_libexecdir}/%{name}/
%{_includedir}/fxtprof.h
%{_libdir}/pkgconfig/fxtprof.pc
%dir %{_libdir}/cmake
%{_libdir}/cmake/%{name}/
%{_mandir}/man1/fxtprof.1*
%{_mandir}/man3/libfxtprof.3*
%{_datadir}/bash-completion/
%{_datadir}/zsh/

%changelog
* Fri Dec 25 2026 The fxtprof authors <fxtprof@example.org> - 0.1.0-1
- First release.
