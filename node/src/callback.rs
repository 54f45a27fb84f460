//! The one way from the core back into JavaScript.

use std::sync::mpsc::{Sender, channel};

use guarded_edits::host::Callback;
use napi::Status;
use napi::bindgen_prelude::{FnArgs, Unknown};
use napi::threadsafe_function::{ThreadsafeFunction, ThreadsafeFunctionCallMode};
use napi_derive::napi;

use crate::call::Handle;

type Question = FnArgs<(String, Answer)>;
/// Weak, so that an object with a callback does not keep the program alive.
type Function = ThreadsafeFunction<Question, Unknown<'static>, Question, Status, false, true>;

/// Where JavaScript sends a callback's result, at once or later.
#[napi]
pub struct Answer(Sender<String>);

#[napi]
impl Answer {
    #[napi]
    pub fn give(&self, json: String) {
        let _ = self.0.send(json);
    }
}

/// The thread that calls it waits for the answer, so the core must never call it from the event loop.
#[napi]
pub fn callback(function: Function) -> Handle {
    Handle::of_callback(Callback::new(move |json| {
        let (sender, receiver) = channel();
        let status = function.call((json, Answer(sender)).into(), ThreadsafeFunctionCallMode::Blocking);
        (status == Status::Ok).then(|| receiver.recv().ok())?
    }))
}
