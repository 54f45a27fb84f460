//! What JavaScript sees: it writes strings in as UTF-16, and reads one answer out as UTF-8.
#![expect(
    unsafe_code,
    reason = "an export's name and an import can only be declared so; no pointer is followed here"
)]

use std::cell::RefCell;

use guarded_edits::host;

use crate::arguments::Arguments;
use crate::{checks, functions};

#[link(wasm_import_module = "host")]
unsafe extern "C" {
    safe fn now() -> f64;
}

thread_local! {
    static ARGUMENTS: RefCell<Vec<Vec<u16>>> = const { RefCell::new(Vec::new()) };
    static ANSWER: RefCell<String> = const { RefCell::new(String::new()) };
}

/// Makes room for the next argument.
#[unsafe(no_mangle)]
extern "C" fn argument(units: usize) -> *mut u16 {
    let mut room = vec![0; units];
    let address = room.as_mut_ptr();
    ARGUMENTS.with_borrow_mut(|arguments| arguments.push(room));
    address
}

/// Runs the function that the first argument names. The answer is `=` and a result, `!` and a
/// refusal, or `?` and the questions that a check must answer first.
#[unsafe(no_mangle)]
extern "C" fn call() -> *const u8 {
    host::lend_clock(|| now());
    let outcome = functions::call(&Arguments(ARGUMENTS.take()));
    ANSWER.set(match (checks::take_questions(), outcome) {
        (Some(questions), _) => format!("?{questions}"),
        (None, Ok(result)) => format!("={result}"),
        (None, Err(error)) => {
            let (class, json, _) = host::describe(&error);
            format!("!refused:{class}:{json}")
        }
    });
    ANSWER.with_borrow(|answer| answer.as_ptr())
}

#[unsafe(no_mangle)]
extern "C" fn answer_length() -> usize {
    ANSWER.with_borrow(String::len)
}
