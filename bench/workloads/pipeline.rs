// A threaded Rust program that waits in many ways: workers take jobs from a channel, share a table
// and a log, and write to a pipe whose reader is slow.
// usage: pipeline JOBS
use std::collections::HashMap;
use std::io::{Read, Write};
use std::os::unix::net::UnixStream;
use std::sync::{mpsc, Arc, Mutex, RwLock};
use std::thread::{sleep, spawn};
use std::time::Duration;

fn compute(seed: u64) -> u64 {
    (0..50_000).fold(seed, |x, i| (x ^ i).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(7))
}

fn main() {
    let jobs: u64 = std::env::args().nth(1).unwrap().parse().unwrap();
    let (sender, receiver) = mpsc::sync_channel(8);
    let (log, mut log_reader) = UnixStream::pair().unwrap();
    let shared = Arc::new((Mutex::new(receiver), RwLock::new(HashMap::new()), Mutex::new(log)));

    let reader = spawn(move || {
        let mut bytes = vec![0; 1 << 16];
        while log_reader.read(&mut bytes).unwrap() > 0 {
            sleep(Duration::from_millis(1));
        }
    });
    let workers: Vec<_> = (0..4)
        .map(|_| {
            let shared = shared.clone();
            spawn(move || loop {
                let job = shared.0.lock().unwrap().recv();
                let job: u64 = match job {
                    Ok(job) => job,
                    Err(_) => break,
                };
                let known = *shared.1.read().unwrap().get(&(job % 64)).unwrap_or(&job);
                let mut table = shared.1.write().unwrap();
                table.insert(job % 64, compute(known));
                drop(table);
                shared.2.lock().unwrap().write_all(&[0; 4096]).unwrap();
            })
        })
        .collect();
    drop(shared);
    (0..jobs).for_each(|job| sender.send(job).unwrap());
    drop(sender);
    for thread in workers.into_iter().chain([reader]) {
        thread.join().unwrap();
    }
}
