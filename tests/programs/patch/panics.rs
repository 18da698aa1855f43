//! Calls through generics, closures and a thread, and panics that unwind through them.
use std::{panic, ptr, thread};

/// The one in std::hint needs Rust 1.66, which is newer than Debian 12's.
#[inline(always)]
fn black_box(value: u32) -> u32 {
    unsafe { ptr::read_volatile(&value) }
}

struct Guard;

impl Drop for Guard {
    #[inline(never)]
    fn drop(&mut self) {
        black_box(release());
    }
}

#[inline(never)]
fn release() -> u32 {
    black_box(1)
}

#[inline(never)]
fn checked<T: Into<u64>>(value: T) -> u64 {
    let _guard = Guard;
    let value = value.into();
    assert!(value % 10 != 0);
    value * 3
}

#[inline(never)]
fn recover(value: u32) -> u64 {
    panic::catch_unwind(|| checked(value)).unwrap_or_else(|_| u64::from(release()))
}

fn main() {
    panic::set_hook(Box::new(|_| {}));
    let worker = thread::spawn(|| (0..1000).map(recover).sum::<u64>());
    println!("{}", worker.join().unwrap());
}
