// Has locks in statics, and prints each one's distance from `PLAIN` and the name that it should get.
use std::sync::{Condvar, Mutex};

struct Shard {
    hits: u64,
    lock: Mutex<()>,
}

struct State {
    shards: [Shard; 2],
    pair: (Mutex<()>, Condvar),
}

const SHARD: Shard = Shard { hits: 1, lock: Mutex::new(()) };

static PLAIN: Mutex<()> = Mutex::new(());
static STATE: State = State { shards: [SHARD; 2], pair: (Mutex::new(()), Condvar::new()) };

fn show<T>(lock: &T, name: &str) {
    let distance = lock as *const T as isize - &PLAIN as *const _ as isize;
    println!("{} members::{}", distance, name);
}

fn main() {
    show(&PLAIN, "PLAIN");
    show(&STATE.shards[STATE.shards[0].hits as usize].lock, "STATE.shards[1].lock");
    show(&STATE.pair.0, "STATE.pair.0");
    show(&STATE.pair.1, "STATE.pair.1");
}
