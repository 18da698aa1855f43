// Waits and allocates inside Rust's standard library, also from methods of its traits.
use std::collections::HashMap;
use std::{thread, time::Duration};

struct Numbers(Vec<u64>);

impl Clone for Numbers {
    #[inline(never)]
    fn clone(&self) -> Numbers {
        let mut copy = Vec::new();
        for number in &self.0 {
            copy.push(number + 1);
        }
        Numbers(copy)
    }
}

#[inline(never)]
fn index_all(numbers: &Numbers) -> usize {
    let mut names = HashMap::new();
    for number in &numbers.0 {
        names.insert(*number, format!("number {}", number));
    }
    names.len()
}

#[inline(never)]
fn await_sleeper() -> bool {
    let sleeper = thread::spawn(|| thread::sleep(Duration::from_millis(200)));
    sleeper.join().is_ok()
}

fn main() {
    let numbers = Numbers((0..1000).collect()).clone();
    println!("{} {}", index_all(&numbers), await_sleeper());
}
