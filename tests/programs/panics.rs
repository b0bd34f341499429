//! Threads that panic, and unwind through a destructor.
use std::hint::black_box;

struct Guard;

#[no_mangle]
#[inline(never)]
fn clean_up() {
    black_box(0);
}

impl Drop for Guard {
    fn drop(&mut self) {
        clean_up();
    }
}

#[no_mangle]
#[inline(never)]
fn fail_if_odd(number: u32) {
    let _guard = Guard;
    assert!(number % 2 == 0);
}

fn main() {
    let threads: Vec<_> = (0..8).map(|number| std::thread::spawn(move || fail_if_odd(number))).collect();
    println!("{}", threads.into_iter().filter_map(|thread| thread.join().err()).count());
}
