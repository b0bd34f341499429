//! Threads that panic, and unwind through a destructor.

struct Guard;

#[no_mangle]
#[inline(never)]
fn clean_up() {
    // Debian 12's Rust has no black_box.
    unsafe { std::ptr::read_volatile(&0) };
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
