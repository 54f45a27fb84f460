//! What JavaScript sees: it writes strings in as UTF-16, and reads one answer out as UTF-8.
#![expect(
    unsafe_code,
    reason = "an export's name and an import can only be declared so; no pointer is followed here"
)]

use std::cell::RefCell;

use guarded_edits::host;

use crate::call::{HANDLES, Sent, run};
use crate::callback::replayed;

#[link(wasm_import_module = "host")]
unsafe extern "C" {
    safe fn now() -> f64;
}

thread_local! {
    static ARGUMENTS: RefCell<Vec<Sent>> = const { RefCell::new(Vec::new()) };
    static ANSWER: RefCell<String> = const { RefCell::new(String::new()) };
}

/// Makes room for the next argument, which is a user's text or else JSON.
#[unsafe(no_mangle)]
extern "C" fn push_string(units: usize, is_text: bool) -> *mut u16 {
    let mut room = vec![0; units];
    let address = room.as_mut_ptr();
    ARGUMENTS.with_borrow_mut(|arguments| {
        arguments.push(if is_text { Sent::Text(room) } else { Sent::Json(room) })
    });
    address
}

#[unsafe(no_mangle)]
extern "C" fn push_handle(id: f64) {
    ARGUMENTS.with_borrow_mut(|arguments| arguments.push(Sent::Handle(id as u64)));
}

/// Makes a call of the arguments that were pushed. If it returns a handle, that is kept under `id`. `seed` is random,
/// and the same whenever one call is made again.
#[unsafe(no_mangle)]
extern "C" fn call(id: f64, seed: f64) -> *const u8 {
    host::seed_tokens(seed as u64);
    host::lend_clock(|| now());
    ANSWER.set(run(ARGUMENTS.take(), id as u64));
    ANSWER.with_borrow(|answer| answer.as_ptr())
}

#[unsafe(no_mangle)]
extern "C" fn answer_length() -> usize {
    ANSWER.with_borrow(String::len)
}

#[unsafe(no_mangle)]
extern "C" fn new_callback(id: f64) {
    HANDLES.with_borrow_mut(|handles| handles.insert(id as u64, host::Handle::Callback(replayed(id as u64))));
}

#[unsafe(no_mangle)]
extern "C" fn release(id: f64) {
    HANDLES.with_borrow_mut(|handles| handles.remove(&(id as u64)));
}
