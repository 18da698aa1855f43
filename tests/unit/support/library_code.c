#include "support/library_code.h"

#include <criterion/criterion.h>
#include <glib.h>

#define GCC_HEADER "/usr/include/c++/12/bits/std_mutex.h"
#define RUST_SOURCE "/rustc/59807616e/library/alloc/src/raw_vec/mod.rs"

struct frame {
    const char *name, *file, *module;
};

static void expect(enum code_owner owner, const struct frame *frames, size_t count)
{
    for (const struct frame *frame = frames; frame < frames + count; frame++)
        cr_expect_eq(code_owner_of(frame->name, frame->file, frame->module), owner, "%s in %s",
                     frame->name, frame->file ? frame->file : "no file");
}

Test(library_code, of_the_standard_libraries)
{
    static const struct frame FRAMES[] = {
        {"std::mutex::lock()", GCC_HEADER},
        {"std::__1::mutex::lock()"},
        {"void std::vector<app::job>::_M_realloc_insert<int>(int&&)"},
        {"app::job* std::__uninitialized_copy<false>::copy<app::job*>(app::job*)"},
        {"decltype (f(x)) std::__invoke<void (*)()>(void (*&&)())"},
        {"std::map<int, int>::operator[](int const&)"},
        {"__gnu_cxx::new_allocator<int>::allocate(unsigned long, void const*)"},
        {"__gthread_mutex_lock", "/usr/include/x86_64-linux-gnu/c++/12/bits/gthr-default.h"},
        {"__invoke_impl<void, main()::<lambda()> >", GCC_HEADER},
        {"operator()", GCC_HEADER},
        {"operator new(unsigned long)"},
        {"std::thread::join()", "/build/gcc/src/libstdc++-v3/src/c++11/thread.cc"},
        {"libstdc++.so.6.0.30+0xd44a3", NULL, "/usr/lib/libstdc++.so.6.0.30"},
        {"alloc::raw_vec::finish_grow"},
        {"core::ptr::drop_in_place<app::Job>"},
        {"std::sys::sync::mutex::futex::Mutex::lock_contended"},
        {"hashbrown::raw::RawTable<T,A>::reserve_rehash"},
        {"<alloc::vec::Vec<app::Job> as core::clone::Clone>::clone"},
        {"<&mut std::io::stdio::Stdout as std::io::Write>::write_fmt"},
        {"<T as alloc::string::ToString>::to_string"},
        {"<alloc::raw_vec::RawVec<fn() -> u8>>::grow_one"},
        {"<app::Job as alloc::string::ToString>::to_string", RUST_SOURCE},
        {"std::sys::backtrace::__rust_begin_short_backtrace", RUST_SOURCE},
        {"__rust_alloc"},
    };
    expect(CODE_OF_STANDARD_LIBRARY, FRAMES, G_N_ELEMENTS(FRAMES));
}

Test(library_code, of_the_system)
{
    static const struct frame FRAMES[] = {
        {"__pthread_once_slow", NULL, "/usr/lib/x86_64-linux-gnu/libc.so.6"},
        {"libgomp.so.1.0.0+0x1f2", NULL, "/usr/lib/libgomp.so.1.0.0"},
        {"libomp.so.5+0x1f2", NULL, "/usr/lib/llvm-14/lib/libomp.so.5"},
        {"read", "/usr/include/x86_64-linux-gnu/bits/unistd.h", "/srv/app"},
        {"_IO_new_file_underflow", NULL, "/srv/app"},
        {"GOMP_critical_start", NULL, "/srv/app"},
    };
    expect(CODE_OF_SYSTEM, FRAMES, G_N_ELEMENTS(FRAMES));
}

Test(library_code, of_the_program)
{
    static const struct frame FRAMES[] = {
        {NULL},
        {""},
        {"broken<(->"},
        {"main", "/home/ada/c++/2024/main.cc", "/srv/app"},
        {"compress", NULL, "/usr/lib/libompcompat.so"},
        {"__ziplistInsert"},
        {"main._omp_fn.0"},
        {"core::grow()"},
        {"alloc::pool::take(unsigned long) const"},
        {"stdx::lock()"},
        {"(anonymous namespace)::join(std::thread&)"},
        {"std::vector<int> load<int>(char const*)"},
        {"config::operator std::string() const"},
        {"std::hash<job>::operator()(job const&) const", "/src/job.h"},
        {"operator new(unsigned long)", "/src/memory.cc"},
        {"worker(int)", GCC_HEADER},
        {"std::thread::_State_impl<std::thread::_Invoker<std::tuple<main::{lambda()#1}> > "
         ">::_M_run()"},
        {"std::sys::backtrace::__rust_begin_short_backtrace"},
        {"<app::Job as core::ops::drop::Drop>::drop"},
        {"<&mut app::Job as core::fmt::Display>::fmt"},
        {"<alloc::vec::Vec<T> as app::Shuffle>::shuffle"},
        {"app::main", "/rustc/59807616e/library/alloc/src/macros.rs"},
    };
    expect(CODE_OF_PROGRAM, FRAMES, G_N_ELEMENTS(FRAMES));
}
