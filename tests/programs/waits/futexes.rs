// Rust's locks and channels. Each function prints its name and how long it waited.
use std::sync::{mpsc, Arc, Barrier, Condvar, Mutex, RwLock};
use std::thread::{sleep, spawn};
use std::time::{Duration, Instant};

const HOLD: Duration = Duration::from_millis(100);

macro_rules! known_wait {
    ($name:expr, $wait:expr) => {{
        let began = Instant::now();
        let result = $wait;
        println!("{} {}", $name, began.elapsed().as_nanos());
        result
    }};
}

#[inline(never)]
fn on_mutex(mutex: &Mutex<u32>) {
    let mut count = known_wait!("on_mutex", mutex.lock().unwrap());
    sleep(HOLD);
    *count += 1;
}

#[inline(never)]
fn on_rwlock(lock: &RwLock<u32>) -> u32 {
    *known_wait!("on_rwlock", lock.read().unwrap())
}

#[inline(never)]
fn on_channel(receiver: &mpsc::Receiver<u32>) -> u32 {
    known_wait!("on_channel", receiver.recv().unwrap())
}

#[inline(never)]
fn on_condvar(pair: &(Mutex<bool>, Condvar)) {
    let mut is_ready = pair.0.lock().unwrap();
    while !*is_ready {
        is_ready = known_wait!("on_condvar", pair.1.wait(is_ready).unwrap());
    }
}

fn main() {
    let mutex = Arc::new(Mutex::new(0));
    let threads: Vec<_> = (0..4)
        .map(|_| {
            let mutex = mutex.clone();
            spawn(move || on_mutex(&mutex))
        })
        .collect();
    for thread in threads {
        thread.join().unwrap();
    }

    let (sender, receiver) = mpsc::channel();
    let shared = Arc::new((RwLock::new(1), Barrier::new(2), (Mutex::new(false), Condvar::new())));
    let theirs = shared.clone();
    let thread = spawn(move || {
        let guard = theirs.0.write().unwrap();
        theirs.1.wait();
        sleep(2 * HOLD);
        drop(guard);
        sleep(2 * HOLD);
        sender.send(1).unwrap();
        sleep(2 * HOLD);
        *theirs.2 .0.lock().unwrap() = true;
        theirs.2 .1.notify_one();
    });
    shared.1.wait();
    assert_eq!(on_rwlock(&shared.0) + on_channel(&receiver), 2);
    on_condvar(&shared.2);
    thread.join().unwrap();
}
